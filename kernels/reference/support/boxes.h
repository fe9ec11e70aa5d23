// Boxes are x1, y1, x2, y2. Where `offset` is 1 they are in pixels and include both ends; otherwise it is 0.
#pragma once

#include <array>
#include <cmath>

#include "kernels/executor/kernel.h"

namespace pirlift {

template <class T>
using Box = std::array<T, 4>;

// The rows of `boxes` at which each image starts, and the end: from the operand `counts` if the op has it, else from
// the LoD. With neither, all the boxes are one image's.
Ints ImageOffsets(const KernelContext& k, std::string_view boxes, std::string_view counts, int64_t index = 0);
// Gives the count of rows in each image as `result`.
void WriteImageCounts(KernelContext& k, std::string_view result, const Ints& offsets, int64_t index = 0);

// Zero for a box that is inside out.
template <class T>
T BoxArea(const T* box, T offset) {
  return box[2] < box[0] || box[3] < box[1] ? 0 : (box[2] - box[0] + offset) * (box[3] - box[1] + offset);
}

// Moves the centre of `prior` by the first two deltas, in units of its size, and scales it by e to the other two.
template <class T>
Box<T> DecodeBox(const T* prior, const Box<T>& deltas, T offset) {
  Box<T> box;
  for (int axis = 0; axis < 2; ++axis) {
    const T size = prior[axis + 2] - prior[axis] + offset;
    const T centre = deltas[axis] * size + (prior[axis] + size / 2);
    const T half = std::exp(deltas[axis + 2]) * size / 2;
    box[axis] = centre - half;
    box[axis + 2] = centre + half - offset;
  }
  return box;
}

// In place, to [0, right] by [0, bottom].
template <class T>
void ClipBox(T* box, T right, T bottom) {
  for (int i = 0; i < 4; ++i) box[i] = std::max(std::min(box[i], i % 2 == 0 ? right : bottom), T{0});
}

// In place, to the image before it was scaled. `info` is the height and width after scaling, and the scale.
template <class T>
void ClipToOriginalImage(T* box, const T* info) {
  ClipBox(box, std::round(info[1] / info[2]) - 1, std::round(info[0] / info[2]) - 1);
}

}  // namespace pirlift
