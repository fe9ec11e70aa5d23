#include "kernels/cpu/dense/memory.h"

#include <unistd.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/executor/pages.h"

namespace pirlift::cpu {
namespace {

constexpr int64_t kFloatBytes = sizeof(float);
constexpr int64_t kChunkFloats = int64_t{16} << 20;

// Pages that are handed out from front to back.
class Chunk {
 public:
  explicit Chunk(int64_t floats) : size_(floats), pages_((floats + kLineFloats) * kFloatBytes) {}

  bool Fits(int64_t count) const { return taken_ + count <= size_; }
  float* Take(int64_t count) { return start_ + std::exchange(taken_, taken_ + RoundUp(count, kLineFloats)); }
  int64_t taken() const { return taken_; }
  void RewindTo(int64_t taken) { taken_ = taken; }

 private:
  int64_t size_;
  Pages pages_;
  float* start_ = reinterpret_cast<float*>(pages_.data());
  int64_t taken_ = 0;
};

}  // namespace

FloatBuffer::FloatBuffer(int64_t count) : size_(count) {
  thread_local std::weak_ptr<Chunk> newest;
  std::shared_ptr<Chunk> chunk = newest.lock();
  if (!chunk || !chunk->Fits(count)) newest = chunk = std::make_shared<Chunk>(std::max(count, kChunkFloats));
  data_.reset(chunk->Take(count), [chunk, count](float* data) { Pages::Discard(data, count * kFloatBytes); });
  Pages::Populate(data(), count * kFloatBytes);
}

// Kernels compute on the idle lanes of a vector too, where the bits of an old pointer would be slow denormals. So
// pointers are kept apart.
struct Scratch::Stacks {
  static Stacks& OfThisThread() {
    thread_local Stacks stacks;
    return stacks;
  }

  Stacks() { chunks.push_back(std::make_unique<Chunk>(kChunkFloats)); }

  std::vector<std::unique_ptr<Chunk>> chunks;
  size_t chunk = 0;
  std::vector<std::vector<const float*>> pointers;
  size_t pointers_taken = 0;
};

Scratch::Scratch()
    : stacks_(Stacks::OfThisThread()),
      chunk_(stacks_.chunk),
      floats_taken_(stacks_.chunks[chunk_]->taken()),
      pointers_taken_(stacks_.pointers_taken) {}

Scratch::~Scratch() {
  stacks_.chunk = chunk_;
  stacks_.chunks[chunk_]->RewindTo(floats_taken_);
  stacks_.pointers_taken = pointers_taken_;
}

float* Scratch::Floats(int64_t count) {
  std::vector<std::unique_ptr<Chunk>>& chunks = stacks_.chunks;
  if (!chunks[stacks_.chunk]->Fits(count)) {
    const size_t next = stacks_.chunk + 1;
    if (next < chunks.size()) chunks[next]->RewindTo(0);
    if (next == chunks.size() || !chunks[next]->Fits(count)) {
      chunks.resize(next);
      chunks.push_back(std::make_unique<Chunk>(std::max(count, kChunkFloats)));
    }
    stacks_.chunk = next;
  }
  return chunks[stacks_.chunk]->Take(count);
}

const float** Scratch::Pointers(int64_t count) {
  if (stacks_.pointers_taken == stacks_.pointers.size()) stacks_.pointers.emplace_back();
  std::vector<const float*>& buffer = stacks_.pointers[stacks_.pointers_taken++];
  if (std::ssize(buffer) < count) buffer.resize(count);
  return buffer.data();
}

int64_t CacheFloats() {
  // Some systems report nothing, and some a cache that several cores share.
  static const int64_t bytes = std::clamp<int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE), 512 << 10, 2 << 20);
  return bytes / kFloatBytes;
}

}  // namespace pirlift::cpu
