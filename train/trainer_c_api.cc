#include "dabnn/trainer_c_api.h"

#include <algorithm>
#include <array>
#include <cstdio>

#include "dabnn/trainer.h"
#include "errors.h"
#include "guarded.h"

// NOLINTBEGIN(readability-identifier-naming): C names these.
struct dabnn_trainer_options {
  dabnn::TrainerOptions making;
  dabnn::TrainingOptions training;
};

struct dabnn_trainer {
  dabnn::Trainer trainer;
  std::vector<std::uint8_t> file;  // what dabnn_trainer_to_bytes last gave out
};
// NOLINTEND(readability-identifier-naming)

using dabnn::invalid_argument;
using dabnn::Status;
using dabnn::Trainer;

namespace {

// An array, so that reporting a lack of memory needs none.
thread_local std::array<char, 1024> last_trainer_error;

// Runs `body` if `has_arguments`, and keeps the message of a failure. `body` may return nothing.
template <class Body>
dabnn_status attempt(bool has_arguments, Body body) {
  const Status status = dabnn::guarded([&]() -> Status {
    if (!has_arguments) return invalid_argument("an argument is null");
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return {};
    } else {
      return body();
    }
  });
  if (!status.ok()) {
    std::snprintf(last_trainer_error.data(), last_trainer_error.size(), "%s",
                  status.message().c_str());
  }
  return static_cast<dabnn_status>(status.code());
}

dabnn_trainer_options or_defaults(const dabnn_trainer_options* options) {
  return options != nullptr ? *options : dabnn_trainer_options();
}

Status hand_over(dabnn::Result<Trainer> made, dabnn_trainer** trainer) {
  if (!made.ok()) return made.status();
  *trainer = new dabnn_trainer{std::move(made).value()};
  return {};
}

}  // namespace

const char* dabnn_trainer_last_error() { return last_trainer_error.data(); }

dabnn_status dabnn_trainer_options_create(dabnn_trainer_options** options) {
  return attempt(options != nullptr, [&] { *options = new dabnn_trainer_options; });
}

void dabnn_trainer_options_free(dabnn_trainer_options* options) { delete options; }

dabnn_status dabnn_trainer_options_add_label(dabnn_trainer_options* options, const char* name) {
  return attempt(options != nullptr && name != nullptr,
                 [&] { options->making.labels.emplace_back(name); });
}

dabnn_status dabnn_trainer_options_set_from_layer(dabnn_trainer_options* options,
                                                  const char* name) {
  return attempt(options != nullptr && name != nullptr, [&] { options->making.from_layer = name; });
}

dabnn_status dabnn_trainer_options_set_memory_bytes(dabnn_trainer_options* options,
                                                    uint64_t bytes) {
  return attempt(options != nullptr, [&] { options->making.memory_bytes = bytes; });
}

dabnn_status dabnn_trainer_options_set_threads(dabnn_trainer_options* options, int threads) {
  return attempt(options != nullptr, [&] { options->making.session.threads = threads; });
}

dabnn_status dabnn_trainer_options_set_epochs(dabnn_trainer_options* options, int epochs) {
  return attempt(options != nullptr, [&] { options->training.epochs = epochs; });
}

dabnn_status dabnn_trainer_options_set_seed(dabnn_trainer_options* options, uint64_t seed) {
  return attempt(options != nullptr, [&] { options->training.seed = seed; });
}

dabnn_status dabnn_trainer_options_set_validation_share(dabnn_trainer_options* options,
                                                        double share) {
  return attempt(options != nullptr, [&] { options->training.validation_share = share; });
}

dabnn_status dabnn_trainer_options_set_resume(dabnn_trainer_options* options, int resume) {
  return attempt(options != nullptr, [&] { options->training.resume = resume != 0; });
}

dabnn_status dabnn_trainer_options_set_callbacks(dabnn_trainer_options* options,
                                                 void (*on_epoch)(void*, const dabnn_epoch*),
                                                 int (*is_cancelled)(void*), void* context) {
  return attempt(options != nullptr, [&] {
    options->training.on_epoch = [on_epoch, context](const dabnn::Epoch& e) {
      const dabnn_epoch epoch{e.number, e.loss, e.accuracy, e.validation_loss,
                              e.validation_accuracy};
      if (on_epoch != nullptr) on_epoch(context, &epoch);
    };
    options->training.is_cancelled = [is_cancelled, context] {
      return is_cancelled != nullptr && is_cancelled(context) != 0;
    };
  });
}

dabnn_status dabnn_trainer_from_file(const char* path, const dabnn_trainer_options* options,
                                     dabnn_trainer** trainer) {
  return attempt(path != nullptr && trainer != nullptr, [&] {
    return hand_over(Trainer::from_file(path, or_defaults(options).making), trainer);
  });
}

dabnn_status dabnn_trainer_from_bytes(const void* data, size_t size,
                                      const dabnn_trainer_options* options,
                                      dabnn_trainer** trainer) {
  return attempt(trainer != nullptr, [&] {
    return hand_over(Trainer::from_bytes(data, size, or_defaults(options).making), trainer);
  });
}

void dabnn_trainer_free(dabnn_trainer* trainer) { delete trainer; }

const char* dabnn_trainer_layer(const dabnn_trainer* trainer) {
  return trainer != nullptr ? trainer->trainer.head().layer.c_str() : "";
}

size_t dabnn_trainer_feature_count(const dabnn_trainer* trainer) {
  return trainer != nullptr ? trainer->trainer.head().features : 0;
}

size_t dabnn_trainer_sample_count(const dabnn_trainer* trainer) {
  return trainer != nullptr ? trainer->trainer.sample_count() : 0;
}

uint64_t dabnn_trainer_memory_bytes(const dabnn_trainer* trainer) {
  return trainer != nullptr ? trainer->trainer.memory_bytes() : 0;
}

dabnn_status dabnn_trainer_add(dabnn_trainer* trainer, const dabnn_input* inputs,
                               size_t input_count, size_t label, dabnn_sample_use use) {
  return attempt(trainer != nullptr && inputs != nullptr, [&]() -> Status {
    if (use != DABNN_FOR_TRAINING && use != DABNN_FOR_VALIDATION)
      return invalid_argument("there is no sample use ", use);
    std::vector<dabnn::Input> buffers;
    for (size_t i = 0; i < input_count; ++i) {
      const auto [data, elements, type] = inputs[i];
      if (type < DABNN_FLOAT32 || type > DABNN_BOOL)
        return invalid_argument("there is no element type ", type);
      buffers.emplace_back(data, elements, static_cast<dabnn::ElementType>(type));
    }
    return trainer->trainer.add(buffers, label, static_cast<dabnn::SampleUse>(use));
  });
}

dabnn_status dabnn_trainer_clear_samples(dabnn_trainer* trainer) {
  return attempt(trainer != nullptr, [&] { return trainer->trainer.clear_samples(); });
}

dabnn_status dabnn_trainer_train(dabnn_trainer* trainer, const dabnn_trainer_options* options,
                                 int* finished_epochs) {
  return attempt(trainer != nullptr, [&]() -> Status {
    DABNN_ASSIGN_OR_RETURN(const auto report,
                           trainer->trainer.train(or_defaults(options).training));
    if (finished_epochs != nullptr) *finished_epochs = static_cast<int>(report.epochs.size());
    return {};
  });
}

dabnn_status dabnn_trainer_to_bytes(dabnn_trainer* trainer, const void** data, size_t* size) {
  return attempt(trainer != nullptr && data != nullptr && size != nullptr, [&]() -> Status {
    DABNN_ASSIGN_OR_RETURN(trainer->file, trainer->trainer.to_bytes());
    *data = trainer->file.data();
    *size = trainer->file.size();
    return {};
  });
}

dabnn_status dabnn_trainer_save(const dabnn_trainer* trainer, const char* path) {
  return attempt(trainer != nullptr && path != nullptr,
                 [&] { return trainer->trainer.save(path); });
}
