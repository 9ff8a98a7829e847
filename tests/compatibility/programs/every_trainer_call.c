/* Uses each call of trainer_c_api.h. It runs in tests/compatibility, and writes its one argument.
 */
#include <dabnn/trainer_c_api.h>
#include <string.h>

#include "expect.h"

#define OK(call) EXPECT((call) == DABNN_OK)

static void keep_epoch(void* last, const dabnn_epoch* epoch) { *(dabnn_epoch*)last = *epoch; }
static int has_had_three(void* last) { return ((dabnn_epoch*)last)->number == 3; }

static void add_stripes(dabnn_trainer* trainer, size_t label, dabnn_sample_use use) {
  float image[288];
  const dabnn_input input = {image, 288, DABNN_FLOAT32};
  for (size_t i = 0; i < 288; ++i) image[i] = (i / 96 + label) % 2 == 0 ? 2.0F : -2.0F;
  OK(dabnn_trainer_add(trainer, &input, 1, label, use));
  EXPECT(dabnn_trainer_add(trainer, &input, 1, label, 9) == DABNN_INVALID_ARGUMENT);
}

int main(int argc, char** argv) {
  dabnn_trainer_options* options = NULL;
  dabnn_trainer* trainer = NULL;
  dabnn_trainer* again = NULL;
  dabnn_model* model = NULL;
  dabnn_epoch last = {0};
  const void* bytes = NULL;
  size_t size = 0;
  int epochs = 0;
  EXPECT(argc == 2);
  OK(dabnn_trainer_options_create(&options));
  OK(dabnn_trainer_options_add_label(options, "green"));
  OK(dabnn_trainer_options_add_label(options, "purple"));
  OK(dabnn_trainer_options_set_from_layer(options, "scores"));
  OK(dabnn_trainer_options_set_memory_bytes(options, 100000));
  OK(dabnn_trainer_options_set_threads(options, 2));
  OK(dabnn_trainer_options_set_epochs(options, 5));
  OK(dabnn_trainer_options_set_seed(options, 7));
  OK(dabnn_trainer_options_set_validation_share(options, 0.2));
  OK(dabnn_trainer_options_set_resume(options, 0));
  OK(dabnn_trainer_options_set_callbacks(options, keep_epoch, has_had_three, &last));

  EXPECT(dabnn_trainer_from_file("missing.dab", NULL, &trainer) == DABNN_IO && trainer == NULL);
  EXPECT(strstr(dabnn_trainer_last_error(), "missing.dab") != NULL);
  EXPECT(dabnn_trainer_train(NULL, NULL, NULL) == DABNN_INVALID_ARGUMENT);
  OK(dabnn_trainer_from_file("format1/classifier.dab", options, &trainer));
  EXPECT(strcmp(dabnn_trainer_layer(trainer), "scores") == 0);
  EXPECT(dabnn_trainer_feature_count(trainer) == 96);
  add_stripes(trainer, 0, DABNN_FOR_TRAINING);
  add_stripes(trainer, 1, DABNN_FOR_TRAINING);
  add_stripes(trainer, 1, DABNN_FOR_VALIDATION);
  EXPECT(dabnn_trainer_sample_count(trainer) == 3 && dabnn_trainer_memory_bytes(trainer) > 0);
  OK(dabnn_trainer_train(trainer, options, &epochs));
  EXPECT(epochs == 3 && last.loss < 0.5 && last.accuracy == 1);
  EXPECT(last.validation_loss < 0.5 && last.validation_accuracy == 1);
  OK(dabnn_trainer_clear_samples(trainer));

  OK(dabnn_trainer_to_bytes(trainer, &bytes, &size));
  OK(dabnn_trainer_from_bytes(bytes, size, NULL, &again));
  OK(dabnn_trainer_save(trainer, argv[1]));
  OK(dabnn_model_from_file(argv[1], NULL, &model));
  EXPECT(dabnn_model_label_count(model) == 2 && dabnn_model_preprocessing(model, NULL));
  dabnn_model_free(model);
  dabnn_trainer_free(again);
  dabnn_trainer_free(trainer);
  dabnn_trainer_options_free(options);
  return 0;
}
