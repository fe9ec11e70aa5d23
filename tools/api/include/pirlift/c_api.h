/* The C API, for C and for any language that can call it. Functions and option names are only ever added, and the two
 * structs never change.
 *
 * A function that can fail returns NULL, or an error that the caller frees; it then leaves its results as they were.
 * Every *_free takes NULL. Models and predictors may be shared by threads, and freed in any order.
 *
 * `options` is NULL or a NULL-terminated list of "name=value", named as on the command line without the dashes. A bare
 * name is true. Names marked * may be repeated. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "pirlift/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pirlift_error pirlift_error;
typedef struct pirlift_model pirlift_model;
typedef struct pirlift_predictor pirlift_predictor;
typedef struct pirlift_outputs pirlift_outputs;

enum pirlift_error_kind {
  PIRLIFT_INVALID = 1,   /* bad usage, a bad file or a bad input */
  PIRLIFT_BLOCKED = 2,   /* a sound model that needs something pirlift or the target lacks */
  PIRLIFT_EXHAUSTED = 3, /* past a limit of size, memory or time */
  PIRLIFT_INTERNAL = 4   /* a fault of pirlift's, or of a custom op's */
};

enum pirlift_element_type {
  PIRLIFT_BOOL = 1,
  PIRLIFT_UINT8 = 2,
  PIRLIFT_INT8 = 3,
  PIRLIFT_INT16 = 4,
  PIRLIFT_INT32 = 5,
  PIRLIFT_INT64 = 6,
  PIRLIFT_FLOAT16 = 7,
  PIRLIFT_BFLOAT16 = 8,
  PIRLIFT_FLOAT32 = 9,
  PIRLIFT_FLOAT64 = 10,
  PIRLIFT_COMPLEX64 = 11,
  PIRLIFT_COMPLEX128 = 12
};

/* One level of sequence offsets. */
typedef struct pirlift_offsets {
  const int64_t* offsets;
  size_t count;
} pirlift_offsets;

/* A view of elements in host memory. Fields that are not needed are 0. */
typedef struct pirlift_array {
  const char* name; /* NULL for the model's input at this position */
  int32_t type;     /* a pirlift_element_type */
  int32_t rank;
  const int64_t* shape;
  const void* data;
  const int64_t* strides; /* in elements; NULL for row-major */
  const pirlift_offsets* lod;
  size_t lod_levels;
} pirlift_array;

PIRLIFT_API const char* pirlift_version(void);

/* A pirlift_error_kind. */
PIRLIFT_API int32_t pirlift_error_get_kind(const pirlift_error* error);
/* Valid until the error is freed. */
PIRLIFT_API const char* pirlift_error_get_message(const pirlift_error* error);
PIRLIFT_API void pirlift_error_free(pirlift_error* error);
PIRLIFT_API void pirlift_string_free(char* string);

/* Options: params, shape*, no-weights. */
PIRLIFT_API pirlift_error* pirlift_model_load(const char* path, const char* const* options, pirlift_model** model);
/* Copies the bytes. Options: shape*, no-weights. */
PIRLIFT_API pirlift_error* pirlift_model_load_bytes(const void* program, size_t program_size, const void* weights,
                                                    size_t weights_size, const char* const* options,
                                                    pirlift_model** model);
PIRLIFT_API void pirlift_model_free(pirlift_model* model);

/* The input or output at `index`, or NULL past the last. It has no data, a size of -1 where that is not fixed, and
 * lasts as long as the model. */
PIRLIFT_API const pirlift_array* pirlift_model_get_input(const pirlift_model* model, size_t index);
PIRLIFT_API const pirlift_array* pirlift_model_get_output(const pirlift_model* model, size_t index);

/* What `pirlift inspect --json` prints, to be freed with pirlift_string_free. Options: ops, device. */
PIRLIFT_API pirlift_error* pirlift_model_inspect(const pirlift_model* model, const char* const* options, char** json);
/* A changed copy. Options: inputs*, outputs*, shape*, simplify, rename* (as in "rename=OLD=NEW"). */
PIRLIFT_API pirlift_error* pirlift_model_edit(const pirlift_model* model, const char* const* options,
                                              pirlift_model** edited);
/* In the format that the extension names. Options: paddle, force, no-weights, verify. */
PIRLIFT_API pirlift_error* pirlift_model_save(const pirlift_model* model, const char* path, const char* const* options);

/* Options: device, threads, no-fallback, max-memory (in bytes), timeout (in seconds), precision. */
PIRLIFT_API pirlift_error* pirlift_model_compile(const pirlift_model* model, const char* const* options,
                                                 pirlift_predictor** predictor);
PIRLIFT_API void pirlift_predictor_free(pirlift_predictor* predictor);

/* Reads the inputs where they are, and only during the call. */
PIRLIFT_API pirlift_error* pirlift_predictor_run(const pirlift_predictor* predictor, const pirlift_array* inputs,
                                                 size_t input_count, pirlift_outputs** outputs);
/* In the model's order, or NULL past the last. It is row-major, and lasts until the outputs are freed. */
PIRLIFT_API const pirlift_array* pirlift_outputs_get(const pirlift_outputs* outputs, size_t index);
PIRLIFT_API void pirlift_outputs_free(pirlift_outputs* outputs);

#ifdef __cplusplus
}
#endif
