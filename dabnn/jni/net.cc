// The native methods of me.daquexian.dabnn.Net.
#include "dabnn/net.h"

#include "bytes.h"

using namespace dabnn::jni;

#define DABNN_NET_NATIVE(type, method, ...)                               \
  extern "C" JNIEXPORT type JNICALL Java_me_daquexian_dabnn_Net_##method( \
      [[maybe_unused]] JNIEnv* env, jclass __VA_OPT__(, ) __VA_ARGS__)

namespace {

using Shared = std::shared_ptr<bnn::Net>;

}  // namespace

DABNN_NET_NATIVE(jlong, create) {
  return shield(env, [] { return to_handle(new Shared(bnn::Net::create())); });
}

DABNN_NET_NATIVE(void, free, jlong net) { delete &from_handle<Shared>(net); }

DABNN_NET_NATIVE(void, read, jlong net, jbyteArray path) {
  shield(env, [&] { from_handle<Shared>(net)->read(to_string(env, path)); });
}

DABNN_NET_NATIVE(void, readBytes, jlong net, jbyteArray file) {
  shield(env, [&] {
    const Bytes bytes(env, file);
    from_handle<Shared>(net)->read_buf(bytes.data(), bytes.size());
  });
}

DABNN_NET_NATIVE(void, run, jlong net, jfloatArray input) {
  shield(env, [&] {
    std::vector<float> values(env->GetArrayLength(input));
    if (!values.empty())
      env->GetFloatArrayRegion(input, 0, static_cast<jsize>(values.size()), values.data());
    check(env);
    from_handle<Shared>(net)->run(values.data(), values.size());
  });
}

DABNN_NET_NATIVE(jfloatArray, blob, jlong net, jbyteArray name) {
  return shield(env, [&] {
    const auto mat = from_handle<Shared>(net)->get_blob(to_string(env, name));
    return to_floats(env, &(*mat)[0], mat->total());
  });
}
