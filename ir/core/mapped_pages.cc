#include "ir/core/mapped_pages.h"

#include <sys/mman.h>
#include <unistd.h>

namespace pirlift {

void Unmap::operator()(void* mapping) const { munmap(mapping, size); }

void ReleaseMappedPages(const Tensor& tensor) {
  // Linux maps this much of a file at each fault, so a neighbour would bring a smaller tensor back.
  constexpr int64_t kFaultAround = int64_t{64} << 10;
  if (std::get_deleter<Unmap>(tensor.storage()) == nullptr || tensor.byte_size() < kFaultAround) return;
  const size_t into_page = reinterpret_cast<uintptr_t>(tensor.bytes()) % getpagesize();
  madvise(static_cast<std::byte*>(tensor.storage().get()) - into_page, into_page + tensor.byte_size(), MADV_DONTNEED);
}

}  // namespace pirlift
