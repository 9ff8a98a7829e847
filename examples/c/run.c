/* Usage: run MODEL.dab. Runs a model on zeros, and prints its first output.
 * Build: cc run.c $(pkg-config --cflags --libs dabnn) -o run */
#include <dabnn/c_api.h>
#include <stdio.h>
#include <stdlib.h>

static void check(dabnn_status status) {
  if (status == DABNN_OK) return;
  fprintf(stderr, "%s\n", dabnn_last_error());
  exit(1);
}

int main(int argc, char** argv) {
  dabnn_model* model = NULL;
  dabnn_session* session = NULL;
  dabnn_tensor_info in;
  dabnn_tensor_info out;
  check(dabnn_model_from_file(argc > 1 ? argv[1] : "model.dab", NULL, &model));
  check(dabnn_model_input(model, 0, &in));
  check(dabnn_model_output(model, 0, &out));
  check(dabnn_session_create(model, NULL, &session));

  float* values = calloc(in.elements + out.elements, sizeof(float));
  if (values == NULL) return 1;
  const dabnn_input input = {values, in.elements, DABNN_FLOAT32};
  const dabnn_output output = {values + in.elements, out.elements, DABNN_FLOAT32};
  check(dabnn_session_run(session, &input, 1, &output, 1));
  for (size_t i = 0; i < out.elements; ++i) printf("%g\n", values[in.elements + i]);

  free(values);
  dabnn_session_free(session);
  dabnn_model_free(model);
  return 0;
}
