#include "fastrpc.h"

#include <dlfcn.h>

#include <cstdlib>
#include <mutex>

#include "errors.h"

namespace dabnn::dsp {
namespace {

std::mutex environment_mutex;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// The separator is a semicolon. What other libraries put there stays.
void prepend(const char* name, const std::string& folder) {
  const std::string before = variable(name);
  if (!(before + ";").starts_with(folder + ";"))
    setenv(name, (before.empty() ? folder : text(folder, ";", before)).c_str(), 1);
}

}  // namespace

Result<FastRpc> load_fastrpc(const std::string& skel_folder) {
  const std::lock_guard lock(environment_mutex);
  if (!skel_folder.empty()) {
    // The second wins if it is set, so it starts from what the first has.
    if (variable("DSP_LIBRARY_PATH").empty())
      setenv("DSP_LIBRARY_PATH", variable("ADSP_LIBRARY_PATH").c_str(), 1);
    prepend("ADSP_LIBRARY_PATH", skel_folder);
    prepend("DSP_LIBRARY_PATH", skel_folder);
  }
#if defined(DABNN_NO_DLOPEN)
  return Status(
      StatusCode::kUnsupported,
      "a statically linked program can't load libcdsprpc.so; link it dynamically to use a DSP");
#else
  void* library = dlopen("libcdsprpc.so", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) {
    return Status(StatusCode::kUnsupported,
                  text("there is no DSP here (", dlerror(),
                       "); on a Snapdragon, an app's manifest needs <uses-native-library> for it"));
  }
  FastRpc rpc{};
  const char* missing = nullptr;
  const auto find = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (function == nullptr) missing = name;
  };
  find(rpc.open, "remote_handle64_open");
  find(rpc.invoke, "remote_handle64_invoke");
  find(rpc.close, "remote_handle64_close");
  find(rpc.session_control, "remote_session_control");
  find(rpc.handle_control, "remote_handle_control");
  find(rpc.allocate, "rpcmem_alloc");
  find(rpc.free, "rpcmem_free");
  dlclose(library);
  if (missing == nullptr) return rpc;
  return Status(StatusCode::kUnsupported, text("libcdsprpc.so has no ", missing,
                                               ", so this firmware is too old; stay on the CPU"));
#endif
}

std::string skel_search_path() {
  const std::lock_guard lock(environment_mutex);
  const std::string first = variable("DSP_LIBRARY_PATH");
  return first.empty() ? variable("ADSP_LIBRARY_PATH") : first;
}

}  // namespace dabnn::dsp
