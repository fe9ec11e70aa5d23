#include "ir/core/list.h"

#include <numeric>

#include "ir/core/error.h"

namespace pirlift {

void FailIndex(int64_t index, int64_t count) {
  Fail("axis or index ", index, " is out of range where there are ", count);
}

int64_t Product(const Ints& sizes) {
  int64_t product = 1;
  for (int64_t size : sizes) {
    if (__builtin_mul_overflow(product, size, &product)) Exhausted("a tensor of shape ", sizes, " is too large");
  }
  return product;
}

Ints Iota(int64_t count) {
  Ints out(count);
  std::iota(out.begin(), out.end(), 0);
  return out;
}

}  // namespace pirlift
