// The native methods of org.dabnn.Dabnn.
#include "dabnn/dsp.h"
#include "dabnn/model.h"
#include "support.h"

using namespace dabnn;
using namespace dabnn::jni;

DABNN_NATIVE(jbyteArray, Dabnn_version) {
  return shield(env, [&] { return to_bytes(env, version()); });
}

DABNN_NATIVE(jbyteArray, Dabnn_dspSteps, jbyteArray skel_folder) {
  return shield(env, [&] {
    std::string lines;
    for (const DspCheck& step : check_dsp(to_string(env, skel_folder))) {
      lines += (step.ok ? "ok: " : "failed: ") + step.step;
      lines += (step.detail.empty() ? "" : ": ") + step.detail + "\n";
    }
    return to_bytes(env, lines);
  });
}
