#include "dsp/emulated_dsp.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "dsp/guest.h"

namespace dabnn::test {
namespace {

using Command = std::array<std::uint32_t, 5>;

void require(bool holds, const char* otherwise) {
  if (holds) return;
  std::fprintf(stderr, "emulated DSP: %s\n", otherwise);
  std::abort();
}

}  // namespace

EmulatedDsp::EmulatedDsp(const ElfFile& skel, const std::string& entry_name) {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0, "no socket");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO})
    posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
  std::array<char*, 3> command{const_cast<char*>(QEMU), const_cast<char*>(GUEST), nullptr};
  require(posix_spawn(&child_, QEMU, &actions, nullptr, command.data(), environ) == 0,
          "QEMU didn't start");
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];

  std::array<std::uint32_t, 3> hello{};
  receive(hello.data(), sizeof hello);
  const auto [memory, lock, unlock] = hello;
  memory_ = memory;
  for (const Elf32_Phdr& load : skel.loads())
    write(memory + load.p_vaddr, &skel.bytes[load.p_offset], load.p_filesz);
  const auto symbols = skel.entries<Elf32_Sym>(SHT_DYNSYM);
  for (const Elf32_Sym& symbol : symbols) {
    if (skel.name_of(symbol) == entry_name) entry_ = memory + symbol.st_value;
  }
  require(entry_ != 0, "the skel lacks the entry point that the URI names");
  for (const Elf32_Rela& relocation : skel.entries<Elf32_Rela>(SHT_RELA)) {
    const std::string name = skel.name_of(symbols[ELF32_R_SYM(relocation.r_info)]);
    require(name == "qurt_hvx_lock" || name == "qurt_hvx_unlock",
            "the skel needs an unknown relocation");
    const std::uint32_t address = name == "qurt_hvx_lock" ? lock : unlock;
    write(memory + relocation.r_offset, &address, sizeof address);
  }
}

EmulatedDsp::~EmulatedDsp() {
  close(socket_);
  waitpid(child_, nullptr, 0);
}

void EmulatedDsp::send(const void* data, std::size_t size) const {
  require(::send(socket_, data, size, MSG_NOSIGNAL) == static_cast<ssize_t>(size),
          "the guest is gone");
}

void EmulatedDsp::receive(void* data, std::size_t size) const {
  require(size == 0 || recv(socket_, data, size, MSG_WAITALL) == static_cast<ssize_t>(size),
          "the guest crashed, or broke a rule of the HVX lock");
}

void EmulatedDsp::write(std::uint32_t address, const void* data, std::uint32_t size) const {
  send(Command{kGuestWrite, address, size}.data(), sizeof(Command));
  send(data, size);
}

int EmulatedDsp::call(std::uint32_t scalars, const RemoteArg* arguments, bool lock_fails) {
  constexpr std::uint32_t kPage = 4096;
  const std::uint32_t inputs = scalars >> 16 & 0xFF;
  const std::uint32_t buffers = inputs + (scalars >> 8 & 0xFF);
  std::array<std::array<std::uint32_t, 2>, 8> theirs{};  // an argument has 8 bytes on the DSP
  std::uint32_t next = memory_ + kGuestLockedAt;
  for (std::uint32_t i = 0; i < buffers; ++i) {
    const auto size = static_cast<std::uint32_t>(arguments[i].buffer.size);
    const std::uint32_t within_page =
        reinterpret_cast<std::uintptr_t>(arguments[i].buffer.data) % kPage;
    theirs[i] = {(i == 0 ? memory_ + kGuestSmallAt + kPage : next) + within_page, size};
    next += (size / kPage + 2) * kPage;
    require(next - memory_ <= kGuestBytes, "the buffers are too large for the guest");
    if (i < inputs) write(theirs[i][0], arguments[i].buffer.data, size);
  }
  write(memory_ + kGuestSmallAt, theirs.data(), sizeof theirs);
  send(Command{kGuestCall, entry_, scalars, memory_ + kGuestSmallAt, lock_fails ? 1U : 0U}.data(),
       sizeof(Command));
  int status = 0;
  receive(&status, sizeof status);
  for (std::uint32_t i = inputs; i < buffers && status == 0; ++i) {
    send(Command{kGuestRead, theirs[i][0], theirs[i][1]}.data(), sizeof(Command));
    receive(arguments[i].buffer.data, theirs[i][1]);
  }
  return status;
}

}  // namespace dabnn::test
