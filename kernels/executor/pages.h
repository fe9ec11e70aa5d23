#pragma once

#include <cstddef>
#include <cstdint>

namespace pirlift {

// Zeros straight from the system, of which only the pages that are touched cost anything.
class Pages {
 public:
  explicit Pages(int64_t bytes);
  ~Pages();
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;

  std::byte* data() const { return data_; }
  int64_t size() const { return size_; }

  // Says that all of a range is about to be written, which is quicker than faulting on each of its pages.
  static void Populate(void* data, int64_t bytes);
  // Gives back the whole pages of a range. They read as zeros afterwards.
  static void Discard(void* data, int64_t bytes);

 private:
  std::byte* data_;
  int64_t size_;
};

}  // namespace pirlift
