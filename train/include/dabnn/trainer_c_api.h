/* The C API for teaching a model new classes. It mirrors trainer.h, which says more about each
 * call, and keeps to the rules of c_api.h. Its messages are in dabnn_trainer_last_error().
 *
 * To learn from a camera's frames, pass what dabnn_prepare_input makes of them. */
#ifndef DABNN_TRAINER_C_API_H
#define DABNN_TRAINER_C_API_H

#include "dabnn/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming, performance-enum-size): this is C. */

typedef int32_t dabnn_sample_use;
enum { DABNN_FOR_TRAINING, DABNN_FOR_VALIDATION };

typedef struct dabnn_trainer_options dabnn_trainer_options;
typedef struct dabnn_trainer dabnn_trainer;

typedef struct {
  int number;
  double loss;
  double accuracy;
  double validation_loss;
  double validation_accuracy;
} dabnn_epoch;

/* NOLINTEND(readability-identifier-naming, performance-enum-size) */

/* The message of this thread's last failure in a call below. It lasts until its next one. */
DABNN_API const char* dabnn_trainer_last_error(void);

/* One set of options serves making a trainer and training it. Null is the defaults. */
DABNN_API dabnn_status dabnn_trainer_options_create(dabnn_trainer_options** options);
DABNN_API void dabnn_trainer_options_free(dabnn_trainer_options* options);

/* These count when a trainer is made. */
DABNN_API dabnn_status dabnn_trainer_options_add_label(dabnn_trainer_options* options,
                                                       const char* name);
DABNN_API dabnn_status dabnn_trainer_options_set_from_layer(dabnn_trainer_options* options,
                                                            const char* name);
DABNN_API dabnn_status dabnn_trainer_options_set_memory_bytes(dabnn_trainer_options* options,
                                                              uint64_t bytes);
DABNN_API dabnn_status dabnn_trainer_options_set_threads(dabnn_trainer_options* options,
                                                         int threads);

/* These count when it trains. */
DABNN_API dabnn_status dabnn_trainer_options_set_epochs(dabnn_trainer_options* options, int epochs);
DABNN_API dabnn_status dabnn_trainer_options_set_seed(dabnn_trainer_options* options,
                                                      uint64_t seed);
DABNN_API dabnn_status dabnn_trainer_options_set_validation_share(dabnn_trainer_options* options,
                                                                  double share);
DABNN_API dabnn_status dabnn_trainer_options_set_resume(dabnn_trainer_options* options, int resume);
/* Either function may be null. */
DABNN_API dabnn_status dabnn_trainer_options_set_callbacks(
    dabnn_trainer_options* options, void (*on_epoch)(void* context, const dabnn_epoch* epoch),
    int (*is_cancelled)(void* context), void* context);

/* A trainer is for one thread at a time. */
DABNN_API dabnn_status dabnn_trainer_from_file(const char* path,
                                               const dabnn_trainer_options* options,
                                               dabnn_trainer** trainer);
DABNN_API dabnn_status dabnn_trainer_from_bytes(const void* data, size_t size,
                                                const dabnn_trainer_options* options,
                                                dabnn_trainer** trainer);
DABNN_API void dabnn_trainer_free(dabnn_trainer* trainer);

DABNN_API const char* dabnn_trainer_layer(const dabnn_trainer* trainer);
DABNN_API size_t dabnn_trainer_feature_count(const dabnn_trainer* trainer);
DABNN_API size_t dabnn_trainer_sample_count(const dabnn_trainer* trainer);
DABNN_API uint64_t dabnn_trainer_memory_bytes(const dabnn_trainer* trainer);

DABNN_API dabnn_status dabnn_trainer_add(dabnn_trainer* trainer, const dabnn_input* inputs,
                                         size_t input_count, size_t label, dabnn_sample_use use);
DABNN_API dabnn_status dabnn_trainer_clear_samples(dabnn_trainer* trainer);

/* Being cancelled is no failure: `finished_epochs`, which may be null, is then fewer than asked. */
DABNN_API dabnn_status dabnn_trainer_train(dabnn_trainer* trainer,
                                           const dabnn_trainer_options* options,
                                           int* finished_epochs);

/* The bytes last until the next such call. */
DABNN_API dabnn_status dabnn_trainer_to_bytes(dabnn_trainer* trainer, const void** data,
                                              size_t* size);
DABNN_API dabnn_status dabnn_trainer_save(const dabnn_trainer* trainer, const char* path);

#ifdef __cplusplus
}
#endif

#endif
