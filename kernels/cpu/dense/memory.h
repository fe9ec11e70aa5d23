// Memory for packed weights and for the kernels' temporaries. All of it starts on a cache line, and may be read for a
// whole vector past its end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace pirlift::cpu {

constexpr int64_t kLineFloats = 16;

constexpr int64_t CeilDiv(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }
constexpr int64_t RoundUp(int64_t value, int64_t multiple) { return CeilDiv(value, multiple) * multiple; }

// Long-lived floats, which start as zeros. Copies share them.
class FloatBuffer {
 public:
  FloatBuffer() = default;
  explicit FloatBuffer(int64_t count);

  float* data() const { return data_.get(); }
  int64_t size() const { return size_; }

 private:
  std::shared_ptr<float> data_;
  int64_t size_ = 0;
};

// Uninitialised temporaries that last as long as this object, from memory that its thread keeps for the next ones. Only
// the newest Scratch of a thread may be taken from.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  float* Floats(int64_t count);
  const float** Pointers(int64_t count);

 private:
  struct Stacks;

  Stacks& stacks_;
  size_t chunk_;
  int64_t floats_taken_;
  size_t pointers_taken_;
};

// The floats that one core's second-level cache holds.
int64_t CacheFloats();

}  // namespace pirlift::cpu
