#include "kernels/executor/pages.h"

#include <linux/mman.h>
#include <sys/mman.h>
#include <unistd.h>

#include <memory>

#include "ir/core/error.h"

namespace pirlift {
namespace {

// Virtual machines hand their free huge pages back to the host, and fetching one again takes milliseconds. So they are
// asked for only past the size at which the small pages that are at hand would run out too.
constexpr int64_t kSmallPageBytes = int64_t{128} << 20;

void AdviseWholePages(void* data, size_t bytes, int advice) {
  const auto page = static_cast<size_t>(getpagesize());
  if (std::align(page, page, data, bytes)) madvise(data, bytes / page * page, advice);
}

}  // namespace

Pages::Pages(int64_t bytes)
    : data_(static_cast<std::byte*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
      size_(bytes) {
  if (data_ == MAP_FAILED) Exhausted("out of memory for ", bytes, " more bytes");
  if (bytes > kSmallPageBytes) AdviseWholePages(data_ + kSmallPageBytes, bytes - kSmallPageBytes, MADV_HUGEPAGE);
}

Pages::~Pages() { munmap(data_, size_); }

void Pages::Populate(void* data, int64_t bytes) { AdviseWholePages(data, bytes, MADV_POPULATE_WRITE); }

void Pages::Discard(void* data, int64_t bytes) { AdviseWholePages(data, bytes, MADV_DONTNEED); }

}  // namespace pirlift
