#pragma once

#include <cstdint>

namespace pirlift {

class KernelContext;

// A row-major matrix, or its transpose.
template <class T>
struct MatrixRef {
  const T* data;
  int64_t stride;  // between rows as they are stored
  bool transposed = false;
};

// c[m,n] = a[m,depth] b[depth,n], or += if `accumulate`. For float, double, int64_t and Complex128.
template <class T>
void Gemm(KernelContext& k, int64_t m, int64_t n, int64_t depth, MatrixRef<T> a, MatrixRef<T> b, T* c, int64_t c_stride,
          bool accumulate = false);

}  // namespace pirlift
