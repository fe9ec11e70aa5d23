#pragma once

#include <cstddef>

#include "ir/core/tensor.h"

namespace pirlift {

// The deleter of a read-only file mapping, by which a tensor's storage is known to be one.
struct Unmap {
  void operator()(void* mapping) const;

  size_t size;
};

// If the elements are mapped from a file, takes them out of the process's memory until they are next read.
void ReleaseMappedPages(const Tensor& tensor);

}  // namespace pirlift
