#include "dsp/stand_in.h"

#include <array>
#include <cstdlib>
#include <cstring>
#include <map>
#include <sstream>

#include "dsp/emulated_dsp.h"

namespace dabnn::test {
namespace {

constexpr int kNotLoaded = static_cast<int>(0x80000406);
constexpr int kUnsignedRefused = 0x81;
constexpr int kReset = 104;
constexpr int kNoSuchPort = 39;

struct Handle {
  Handle(const ElfFile& skel, const std::string& entry_name) : dsp(skel, entry_name) {}
  EmulatedDsp dsp;
  bool is_dead = false;  // the DSP has restarted under it
};

std::map<std::uint64_t, Handle> handles;
std::uint64_t last_handle = 0;
bool unsigned_domain = false;

std::string between(const std::string& whole, const std::string& before, char after) {
  const std::size_t start = whole.find(before) + before.size();
  return whole.substr(start, whole.find(after, start) - start);
}

ElfFile find_skel(const std::string& name) {
  const char* variable = std::getenv("DSP_LIBRARY_PATH");
  std::istringstream folders(variable == nullptr ? "" : variable);
  for (std::string folder; std::getline(folders, folder, ';');) {
    ElfFile file(folder.append("/").append(name));
    if (!file.bytes.empty()) return file;
  }
  return ElfFile("");
}

}  // namespace

StandIn& stand_in() {
  static StandIn controls;
  return controls;
}

extern "C" {

int remote_handle_control(std::uint32_t /*request*/, void* data, std::uint32_t /*size*/) {
  auto* words = static_cast<std::uint32_t*>(data);
  words[2] = words[1] == 6 ? stand_in().architecture : 1;
  return stand_in().query.next();
}

int remote_session_control(std::uint32_t request, void* data, std::uint32_t size) {
  const std::array<int, 2> enable_on_compute_dsp{3, 1};
  unsigned_domain =
      request == 2 && size == 8 && std::memcmp(data, enable_on_compute_dsp.data(), size) == 0;
  return stand_in().unsigned_domain.next();
}

int remote_handle64_open(const char* uri, std::uint64_t* handle) {
  std::string& text = stand_in().last_uri = uri;
  if (const int injected = stand_in().open.next()) return injected;
  if (!unsigned_domain) return kUnsignedRefused;
  const ElfFile skel = find_skel(between(text, "file:///", '?'));
  if (skel.bytes.empty() || !text.ends_with("&_dom=cdsp")) return kNotLoaded;
  *handle = ++last_handle;
  ++stand_in().open_handles;
  auto length = static_cast<std::int32_t>(text.size() + 1);
  const std::array<RemoteArg, 2> arguments{
      {{{&length, sizeof length}}, {{text.data(), text.size() + 1}}}};
  return handles.try_emplace(*handle, skel, between(text, "?", '&'))
      .first->second.dsp.call(DABNN_DSP_OPEN, arguments.data());
}

int remote_handle64_invoke(std::uint64_t handle, std::uint32_t scalars, RemoteArg* arguments) {
  Handle& session = handles.at(handle);
  int status = stand_in().invoke.next();
  session.is_dead |= status == kReset || status == kNoSuchPort;
  if (status == 0)
    status = session.is_dead ? kReset : session.dsp.call(scalars, arguments, stand_in().lock_fails);
  // A failed call may leave anything in its output.
  if (scalars == DABNN_DSP_MULTIPLY && (status != 0 || stand_in().corrupts_sums)) {
    std::memset(arguments[3].buffer.data, 0x55, arguments[3].buffer.size);
  }
  return status;
}

int remote_handle64_close(std::uint64_t handle) {
  const int status = handles.at(handle).dsp.call(DABNN_DSP_CLOSE, nullptr);
  handles.erase(handle);
  --stand_in().open_handles;
  return status;
}

void* rpcmem_alloc(int /*heap*/, std::uint32_t /*flags*/, int size) {
  void* memory = nullptr;
  if (stand_in().allocate.next() != 0 || posix_memalign(&memory, 4096, size) != 0) return nullptr;
  ++stand_in().live_buffers;
  return std::memset(memory, 0xAA, size);
}

void rpcmem_free(void* memory) {
  --stand_in().live_buffers;
  std::free(memory);
}

}  // extern "C"

}  // namespace dabnn::test
