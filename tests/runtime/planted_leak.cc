// Refuses its input as the programs do, with a message and status 1, and with the argument "leak"
// also leaks. The tests' harness must tell the two apart.
#include <cstdio>
#include <string_view>

int main(int argc, char** argv) {
  if (argc > 1 && argv[1] == std::string_view("leak")) {
    // Many, since a stale copy of one pointer on the stack would hide that one.
    for (int i = 0; i < 100; ++i) [[maybe_unused]]
      int* volatile lost = new int(i);
  }
  std::fputs("planted_leak: the input is refused\n", stderr);
  return 1;
}
