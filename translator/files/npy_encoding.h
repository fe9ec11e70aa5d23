// The bytes of one NumPy array.
#pragma once

#include <string>
#include <string_view>

#include "ir/core/tensor.h"

namespace pirlift {

// A row-major copy in the machine's byte order. uint32 and uint64, which Paddle lacks, become int64.
Tensor DecodeNpy(std::string_view bytes);

// What precedes the elements of `tensor`.
std::string NpyHeader(const Tensor& tensor);

}  // namespace pirlift
