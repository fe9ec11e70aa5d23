// The numbers that Paddle's CPU kernels draw from a seed. The standard library's distributions will not do: theirs
// change from release to release.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <random>
#include <utility>

namespace pirlift {

using Engine = std::mt19937_64;

// Uniform on [0, 1).
template <class T>
T DrawUnit(Engine& engine) {
  return std::min(static_cast<T>(engine()) / static_cast<T>(0x1p64), std::nextafter(T{1}, T{0}));
}

// Standard normal, by Marsaglia's polar method, which gives two at a time.
template <class T>
class NormalDraws {
 public:
  T operator()(Engine& engine) {
    if (spare_) return *std::exchange(spare_, std::nullopt);
    while (true) {
      const T x = 2 * DrawUnit<T>(engine) - 1;
      const T y = 2 * DrawUnit<T>(engine) - 1;
      const T square = x * x + y * y;
      if (square > 1 || square == 0) continue;
      const T factor = std::sqrt(-2 * std::log(square) / square);
      spare_ = x * factor;
      return y * factor;
    }
  }

 private:
  std::optional<T> spare_;
};

}  // namespace pirlift
