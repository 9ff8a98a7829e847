// The native methods of org.dabnn.train.Trainer.
#include "dabnn/trainer.h"

#include "bytes.h"

using namespace dabnn;
using namespace dabnn::jni;

namespace {

TrainerOptions trainer_options(JNIEnv* env, jobjectArray labels, jbyteArray from_layer,
                               jlong memory_bytes, jint threads) {
  TrainerOptions options{.from_layer = to_string(env, from_layer), .session = {.threads = threads}};
  if (memory_bytes >= 0) options.memory_bytes = memory_bytes;
  for (jsize i = 0; i < env->GetArrayLength(labels); ++i) {
    const Local name(env, static_cast<jbyteArray>(env->GetObjectArrayElement(labels, i)));
    options.labels.push_back(to_string(env, name.get()));
  }
  return options;
}

Status wrong_argument(const std::string& why) { return {StatusCode::kInvalidArgument, why}; }

}  // namespace

// `model` is null where `path` isn't.
DABNN_NATIVE(jlong, train_Trainer_create, jbyteArray path, jbyteArray model, jobjectArray labels,
             jbyteArray from_layer, jlong memory_bytes, jint threads) {
  return shield(env, [&] {
    const TrainerOptions options = trainer_options(env, labels, from_layer, memory_bytes, threads);
    if (path != nullptr)
      return to_handle(new Trainer(must(Trainer::from_file(to_string(env, path), options))));
    const Bytes view(env, model);
    return to_handle(new Trainer(must(Trainer::from_bytes(view.data(), view.size(), options))));
  });
}

DABNN_NATIVE(void, train_Trainer_free, jlong trainer) { delete &from_handle<Trainer>(trainer); }

DABNN_NATIVE(jbyteArray, train_Trainer_layer, jlong trainer) {
  return shield(env, [&] { return to_bytes(env, from_handle<Trainer>(trainer).head().layer); });
}

DABNN_NATIVE(jint, train_Trainer_featureCount, jlong trainer) {
  return static_cast<jint>(from_handle<Trainer>(trainer).head().features);
}

DABNN_NATIVE(jint, train_Trainer_sampleCount, jlong trainer) {
  return static_cast<jint>(from_handle<Trainer>(trainer).sample_count());
}

DABNN_NATIVE(jlong, train_Trainer_memoryBytes, jlong trainer) {
  return static_cast<jlong>(from_handle<Trainer>(trainer).memory_bytes());
}

DABNN_NATIVE(void, train_Trainer_addSample, jlong trainer, jobjectArray arrays, jint label,
             jint use) {
  shield(env, [&] {
    if (label < 0) must(wrong_argument("there is no class " + std::to_string(label)));
    std::vector<std::vector<float>> copies;
    for (jsize i = 0; i < env->GetArrayLength(arrays); ++i) {
      const Local array(env, static_cast<jfloatArray>(env->GetObjectArrayElement(arrays, i)));
      if (array.get() == nullptr) must(wrong_argument("an input is null"));
      const jsize length = env->GetArrayLength(array.get());
      env->GetFloatArrayRegion(array.get(), 0, length, copies.emplace_back(length).data());
      check(env);
    }
    const std::vector<Input> inputs(copies.begin(), copies.end());
    must(from_handle<Trainer>(trainer).add(inputs, label, static_cast<SampleUse>(use)));
  });
}

DABNN_NATIVE(void, train_Trainer_clear, jlong trainer) {
  shield(env, [&] { must(from_handle<Trainer>(trainer).clear_samples()); });
}

// An exception from the listener unwinds through the trainer, and goes on to the caller in Java.
DABNN_NATIVE(void, train_Trainer_run, jlong trainer, jint epochs, jlong seed, jdouble share,
             jboolean resume, jobject report) {
  shield(env, [&] {
    const Local type(env, env->GetObjectClass(report));
    jmethodID should_stop = env->GetMethodID(type.get(), "shouldStop", "()Z");
    check(env);
    TrainingOptions options{epochs, static_cast<std::uint64_t>(seed), share, resume != 0};
    options.on_epoch = [&](const Epoch& e) {
      call(env, report, "addEpoch", "(IDDDD)V", e.number, e.loss, e.accuracy, e.validation_loss,
           e.validation_accuracy);
    };
    options.is_cancelled = [&] {
      const jboolean stop = env->CallBooleanMethod(report, should_stop);
      check(env);
      return stop == JNI_TRUE;
    };
    const TrainingReport done = must(from_handle<Trainer>(trainer).train(options));
    call(env, report, "finish", "(IIZ)V", static_cast<jint>(done.training_samples),
         static_cast<jint>(done.validation_samples), done.cancelled);
  });
}

DABNN_NATIVE(jbyteArray, train_Trainer_bytes, jlong trainer) {
  return shield(env, [&] {
    const auto file = must(from_handle<Trainer>(trainer).to_bytes());
    return to_bytes(env, {file.begin(), file.end()});
  });
}

DABNN_NATIVE(void, train_Trainer_write, jlong trainer, jbyteArray path) {
  shield(env, [&] { must(from_handle<Trainer>(trainer).save(to_string(env, path))); });
}
