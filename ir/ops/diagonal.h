#pragma once

#include "ir/shape/dim.h"

namespace pirlift {

// A diagonal of the matrices that two axes of a tensor span. A positive offset moves it along the second.
struct Diagonal {
  // Fails unless the axes are distinct and in range.
  Diagonal(const Shape& tensor, int64_t offset, int64_t first_axis, int64_t second_axis);

  int64_t row_axis;
  int64_t column_axis;
  int64_t offset;
  Shape shape;  // the other axes, then the diagonal's length
};

}  // namespace pirlift
