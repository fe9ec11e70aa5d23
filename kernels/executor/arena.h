#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace pirlift {

// Places blocks in a range of offsets: in the smallest hole that fits, else on top. The executor frees each tensor
// after its last use, so the same sizes always give the same layout, and it can be worked out without running anything.
class ArenaLayout {
 public:
  // The offset, or -1 if the block would end past `capacity`.
  int64_t Allocate(int64_t bytes, int64_t capacity = INT64_MAX);
  void Free(int64_t offset, int64_t bytes);
  int64_t peak() const { return peak_; }

 private:
  struct Hole {
    int64_t offset;
    int64_t bytes;
  };

  std::vector<Hole> holes_;  // by offset
  int64_t top_ = 0;
  int64_t peak_ = 0;
};

// One call's memory for intermediate tensors, kept for the next call. Not thread-safe, and it must outlive its blocks.
class Arena {
 public:
  // It grows by at least this much address space: pages that are never touched cost nothing.
  static constexpr int64_t kChunkBytes = int64_t{256} << 20;

  Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  std::shared_ptr<void> Allocate(int64_t bytes);
  bool Owns(const void* address) const;

 private:
  struct Chunk;
  std::vector<std::unique_ptr<Chunk>> chunks_;
};

}  // namespace pirlift
