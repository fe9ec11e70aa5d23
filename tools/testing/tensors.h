// Tensors in tests: written as text, and compared with a tolerance.
#pragma once

#include <gtest/gtest.h>

#include <string_view>

#include "ir/core/tensor.h"

namespace pirlift::testing {

// "f32[2,2] 1 2 3 4", or with sequences "i64[3,1] lod[0,1,3] 7 8 9", one `lod` a level. Complex numbers are two reals.
// With no elements given they are zero.
Tensor ParseTensor(std::string_view text);

// Uniform on [-1, 1).
Tensor RandomTensor(const Ints& shape, uint64_t seed);

// Equal in type, shape and integers, with the LoD of `want` if it has one, and reals within `tolerance` * (1 + |want|).
::testing::AssertionResult Near(const Tensor& got, const Tensor& want, double tolerance = 1e-5);

}  // namespace pirlift::testing
