/* Converts the model of make_stripes_model.py to PIR, and asks it about an image with horizontal stripes. */
#include <pirlift/c_api.h>
#include <stdio.h>
#include <stdlib.h>

static void check(pirlift_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", pirlift_error_get_message(error));
  pirlift_error_free(error);
  exit(1);
}

int main(int argc, char** argv) {
  if (argc != 3) return fputs("usage: MODEL OUT.json\n", stderr), 1;
  pirlift_model* model;
  pirlift_predictor* predictor;
  check(pirlift_model_load(argv[1], NULL, &model));
  check(pirlift_model_save(model, argv[2], (const char*[]){"force", NULL}));
  check(pirlift_model_compile(model, (const char*[]){"threads=2", NULL}, &predictor));

  float pixels[24][32];
  for (int i = 0; i < 24 * 32; ++i) pixels[i / 32][i % 32] = i / 32 % 3;
  const int64_t shape[] = {1, 1, 24, 32};
  const pirlift_array image = {.name = "image", .type = PIRLIFT_FLOAT32, .rank = 4, .shape = shape, .data = pixels};
  pirlift_outputs* outputs;
  check(pirlift_predictor_run(predictor, &image, 1, &outputs));
  const pirlift_array* odds = pirlift_outputs_get(outputs, 0);
  for (int64_t i = 0; i < odds->shape[1]; ++i) printf("%g\n", ((const float*)odds->data)[i]);

  pirlift_outputs_free(outputs);
  pirlift_predictor_free(predictor);
  pirlift_model_free(model);
  return 0;
}
