#include "kernels/cpu/dense/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <vector>

namespace pirlift::cpu {
namespace {

constexpr int64_t kHugePage = int64_t{2} << 20;

// Huge pages are several times quicker to fault in, and spare the TLB while weights stream past.
std::shared_ptr<float> MapHugePages(int64_t bytes) {
  const size_t mapped = bytes + kHugePage;
  void* mapping = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  void* start = mapping;
  size_t room = mapped;
  std::align(kHugePage, bytes, start, room);
  madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  return {static_cast<float*>(start), [mapping, mapped](float*) { munmap(mapping, mapped); }};
}

}  // namespace

FloatBuffer::FloatBuffer(int64_t count) : size_(count) {
  constexpr std::align_val_t kAlignment{kLineFloats * sizeof(float)};
  const int64_t bytes = (count + kLineFloats) * static_cast<int64_t>(sizeof(float));
  if (bytes >= kHugePage) {
    data_ = MapHugePages(bytes);
  } else {
    data_.reset(static_cast<float*>(operator new(bytes, kAlignment)),
                [](float* data) { operator delete(data, kAlignment); });
  }
}

// Kernels compute on the idle lanes of a vector too, where stray bits could be slow denormals. So buffers of floats
// start as zeros, and never hold pointers.
struct Scratch::Stacks {
  static Stacks& OfThisThread() {
    thread_local Stacks stacks;
    return stacks;
  }

  std::vector<FloatBuffer> floats;
  size_t floats_taken = 0;
  std::vector<std::vector<const float*>> pointers;
  size_t pointers_taken = 0;
};

Scratch::Scratch()
    : stacks_(Stacks::OfThisThread()), floats_depth_(stacks_.floats_taken), pointers_depth_(stacks_.pointers_taken) {}

Scratch::~Scratch() {
  stacks_.floats_taken = floats_depth_;
  stacks_.pointers_taken = pointers_depth_;
}

float* Scratch::Floats(int64_t count) {
  if (stacks_.floats_taken == stacks_.floats.size()) stacks_.floats.emplace_back();
  FloatBuffer& buffer = stacks_.floats[stacks_.floats_taken++];
  if (buffer.size() <= count) {
    buffer = FloatBuffer(count + kLineFloats);
    std::fill_n(buffer.data(), buffer.size(), 0.0F);
  }
  return buffer.data();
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
  return bytes / static_cast<int64_t>(sizeof(float));
}

}  // namespace pirlift::cpu
