// Additive (Bahdanau) attention scores each key by the sum of weight * tanh(key + query) over its elements. As
// tanh(k + q) is 1 - 2 / (1 + exp(2k) exp(2q)), keys that serve many queries need only one exponential each.
#pragma once

#include <cstdint>

namespace pirlift::cpu {

struct Exponentiated {
  const float* values;
  const float* powers;  // exp(2 * value), or NaN to have the score worked out from the values
};

// `keys` has `count` rows of `width` numbers.
void ScoreKeys(Exponentiated keys, Exponentiated query, const float* weights, int64_t count, int64_t width,
               float* scores);

}  // namespace pirlift::cpu
