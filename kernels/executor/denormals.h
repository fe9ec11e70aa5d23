// Many x86 processors take a hundred times longer over a denormal float, and trained weights do hold them. Paddle's
// predictor counts them as zero too.
#pragma once

#if defined(__x86_64__)
#include <pmmintrin.h>
#endif

namespace pirlift {

// Sets whether this thread counts denormals as zero, for as long as it lives. Elsewhere than on x86 it does nothing.
class DenormalMode {
 public:
  explicit DenormalMode(bool flush) : flushed_before_(Flushes()), changed_(flush != flushed_before_) {
    if (changed_) Set(flush);
  }
  ~DenormalMode() {
    if (changed_) Set(flushed_before_);
  }
  DenormalMode(const DenormalMode&) = delete;
  DenormalMode& operator=(const DenormalMode&) = delete;

#if defined(__x86_64__)
  static bool Flushes() { return (_mm_getcsr() & kFlushBits) == kFlushBits; }

 private:
  static constexpr unsigned kFlushBits = _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON;
  static void Set(bool flush) { _mm_setcsr((_mm_getcsr() & ~kFlushBits) | (flush ? kFlushBits : 0)); }
#else
  static bool Flushes() { return false; }

 private:
  static void Set(bool /*flush*/) {}
#endif

  bool flushed_before_;
  bool changed_;
};

}  // namespace pirlift
