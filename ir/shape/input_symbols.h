#pragma once

#include "ir/core/type.h"

namespace pirlift {

// The type of a program's input, with a symbol for each negative size and each LoD level. Symbols have the letters that
// people use (N, C, H, W), numbered from the second input on.
Type SymbolicInput(DType dtype, const Ints& sizes, int64_t lod_levels, int input_index);

// What a caller wants an input's shape to be. Each dim is a number or a symbol's name.
struct ShapeRequest {
  // [NAME=]1,3,H,W
  static ShapeRequest Parse(std::string_view text);

  std::string input;  // may be empty if the model has one input
  Shape shape;
};

// The request that is for `input`, or null. Fails if a request is for none of `inputs`.
const ShapeRequest* FindRequest(const std::vector<ShapeRequest>& requests, const std::string& input,
                                const Strings& inputs);

}  // namespace pirlift
