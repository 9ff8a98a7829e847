/* Uses each call of c_api.h. It runs in tests/compatibility. */
#include <dabnn/c_api.h>
#include <stdio.h>
#include <string.h>

#include "expect.h"

#define OK(call) EXPECT((call) == DABNN_OK)

static void ignore_line(void* context, const char* line) { (void)context, (void)line; }

static dabnn_options* make_options(void) {
  dabnn_options* options = NULL;
  OK(dabnn_options_create(&options));
  OK(dabnn_options_set_instruction_set(options, "portable"));
  OK(dabnn_options_add_output(options, "block"));
  OK(dabnn_options_set_limit(options, DABNN_LIMIT_NODES, 100));
  OK(dabnn_options_set_threads(options, 2));
  OK(dabnn_options_set_profile(options, 1));
  OK(dabnn_options_set_dsp(options, DABNN_DSP_OFF, NULL, NULL));
  OK(dabnn_options_set_log(options, ignore_line, NULL));
  EXPECT(dabnn_options_set_limit(options, 99, 1) == DABNN_INVALID_ARGUMENT);
  return options;
}

static void describe(const dabnn_model* model) {
  dabnn_tensor_info info;
  dabnn_layer_info layer;
  dabnn_preprocessing how;
  const char* label = NULL;
  EXPECT(dabnn_model_input_count(model) == 1 && dabnn_model_output_count(model) == 2);
  OK(dabnn_model_input(model, 0, &info));
  EXPECT(strcmp(info.name, "image") == 0 && info.type == DABNN_FLOAT32);
  EXPECT(info.rank == 4 && info.shape[3] == 12 && info.elements == 288);
  OK(dabnn_model_output(model, 1, &info));
  EXPECT(strcmp(info.name, "block") == 0 && info.elements == 1536);
  EXPECT(dabnn_model_output(model, 2, &info) == DABNN_INVALID_ARGUMENT);
  OK(dabnn_model_layer(model, 0, &layer));
  EXPECT(layer.name && layer.operation && layer.kernel && !layer.binary);
  OK(dabnn_model_label(model, 0, &label));
  EXPECT(dabnn_model_label_count(model) == 4 && strcmp(label, "cat") == 0);
  EXPECT(dabnn_model_preprocessing(model, &how) && how.mean[0] == 120 && how.deviation[2] == 40);
  EXPECT(how.crop == 0.875F && how.stretch && how.bgr);
}

static void classify(dabnn_model* model, const dabnn_options* options) {
  const uint8_t pixel[4] = {140, 160, 240, 255};
  const dabnn_frame frame = {pixel, sizeof pixel, 1, 1, DABNN_RGBA, 0, 90, 1, {0, 0, 1, 1}};
  float image[288];
  float scores[4] = {0};
  float block[1536];
  double seconds[100];
  const dabnn_output target = {image, 288, DABNN_FLOAT32};
  const dabnn_input input = {image, 288, DABNN_FLOAT32};
  const dabnn_output outputs[] = {{scores, 4, DABNN_FLOAT32}, {block, 1536, DABNN_FLOAT32}};
  const size_t layers = dabnn_model_layer_count(model);
  dabnn_session* session = NULL;
  OK(dabnn_prepare_input(model, &frame, NULL, &target));
  EXPECT(image[0] == 2 && image[287] == 1);
  OK(dabnn_session_create(model, options, &session));
  dabnn_model_free(model);
  OK(dabnn_session_run(session, &input, 1, outputs, 2));
  EXPECT(scores[0] != scores[1]);
  OK(dabnn_session_layer_seconds(session, seconds, layers));
  EXPECT(seconds[0] >= 0 && !dabnn_session_layer_is_on_dsp(session, 0));
  EXPECT(strcmp(dabnn_session_dsp_decisions(session), "") == 0);
  EXPECT(dabnn_session_run(session, &input, 1, outputs, 1) == DABNN_INVALID_ARGUMENT);
  EXPECT(dabnn_session_run(session, NULL, 1, outputs, 2) == DABNN_INVALID_ARGUMENT);
  EXPECT(dabnn_session_run(NULL, &input, 1, outputs, 2) == DABNN_INVALID_ARGUMENT);
  dabnn_session_free(session);
}

static void load_in_other_ways(const char* path) {
  static char bytes[1 << 16];
  dabnn_model* model = NULL;
  FILE* file = fopen(path, "rb");
  EXPECT(file != NULL);
  const size_t size = fread(bytes, 1, sizeof bytes, file);
  EXPECT(dabnn_model_from_bytes(bytes, size - 1, NULL, &model) == DABNN_INVALID_MODEL);
  EXPECT(dabnn_model_from_file("absent.dab", NULL, &model) == DABNN_IO);
  EXPECT(model == NULL && strstr(dabnn_last_error(), "absent.dab") != NULL);
  OK(dabnn_model_from_bytes(bytes, size, NULL, &model));
  dabnn_model_free(model);
  OK(dabnn_model_from_descriptor(fileno(file), 0, size, NULL, &model));
  dabnn_model_free(model);
  dabnn_model_free(NULL);
  fclose(file);
}

int main(void) {
  dabnn_options* options = make_options();
  dabnn_model* model = NULL;
  EXPECT(strchr(dabnn_version(), '.') != NULL);
  OK(dabnn_model_from_file("format1/classifier.dab", options, &model));
  describe(model);
  classify(model, options);
  dabnn_options_free(options);
  load_in_other_ways("format1/ports.dab");
  return 0;
}
