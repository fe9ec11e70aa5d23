// Elementary functions on rows of floats, good to a few units in the last place for every input.
#pragma once

#include <cstdint>
#include <string_view>

namespace pirlift::cpu {

// `out` may be `x`.
using RowFunction = void (*)(const float* x, float* out, int64_t count);

// What the unary op of that name computes, or null.
RowFunction FindRowFunction(std::string_view op);

}  // namespace pirlift::cpu
