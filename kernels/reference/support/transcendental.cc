#include "kernels/reference/support/transcendental.h"

#include <Eigen/Core>
#include <unsupported/Eigen/SpecialFunctions>

#include "ir/core/dtype.h"
#include "ir/core/error.h"

namespace pirlift {
namespace {

// Eigen's vector code and the scalar code with which it ends an array round differently. Whole blocks alone keep an
// element's result from depending on its place.
template <class T, class Function>
void ForBlocks(const T* x, T* out, int64_t count, const Function& function) {
  using Block = Eigen::Array<T, 16 / sizeof(T), 1>;
  constexpr int64_t kSize = Block::SizeAtCompileTime;
  const auto whole_blocks = [&](const T* from, T* to, int64_t size) __attribute__((noinline)) {
    for (int64_t i = 0; i < size; i += kSize) {
      Eigen::Map<Block> block(to + i);
      block = function(Eigen::Map<const Block>(from + i));
    }
  };
  const int64_t whole = count - count % kSize;
  whole_blocks(x, out, whole);
  if (whole == count) return;
  T rest[kSize] = {};
  std::copy(x + whole, x + count, rest);
  whole_blocks(rest, rest, kSize);
  std::copy_n(rest, count - whole, out + whole);
}

template <class T>
void Exp(const T* x, T* out, int64_t count) {
  ForBlocks(x, out, count, [](const auto& block) { return block.exp(); });
  if constexpr (std::is_same_v<T, float>) {
    // Eigen stops at a subnormal number where the result should reach 0.
    for (int64_t i = 0; i < count; ++i) out[i] = out[i] < 3e-39F ? 0 : out[i];
  }
}

template <class T, class Function>
ArrayFunction<T> Blockwise(Function /*function*/) {
  return [](const T* x, T* out, int64_t count) { ForBlocks(x, out, count, Function()); };
}

}  // namespace

template <class T>
ArrayFunction<T> OnArrays([[maybe_unused]] KernelContext& k, Transcendental function) {
  if constexpr (std::is_same_v<T, float>) {
    constexpr std::string_view kOps[] = {"exp", "expm1", "log", "log1p", "tanh", "sin", "cos", "erf"};
    const Routines* routines = RoutinesOf(k);
    const ArrayFunction<T> lent = routines == nullptr ? nullptr : routines->function(kOps[static_cast<int>(function)]);
    if (lent != nullptr) return lent;
  }
  switch (function) {
    case Transcendental::kExp:
      return Exp<T>;
    case Transcendental::kExpm1:
      return Blockwise<T>([](const auto& block) { return block.expm1(); });
    case Transcendental::kLog:
      return Blockwise<T>([](const auto& block) { return block.log(); });
    case Transcendental::kLog1p:
      return Blockwise<T>([](const auto& block) { return block.log1p(); });
    case Transcendental::kTanh:
      return Blockwise<T>([](const auto& block) { return block.tanh(); });
    case Transcendental::kSin:
      return Blockwise<T>([](const auto& block) { return block.sin(); });
    case Transcendental::kCos:
      return Blockwise<T>([](const auto& block) { return block.cos(); });
    case Transcendental::kErf:
      if constexpr (std::is_floating_point_v<T>) return Blockwise<T>([](const auto& block) { return block.erf(); });
  }
  Unsupported("erf is not defined for complex numbers");
}

template ArrayFunction<float> OnArrays(KernelContext&, Transcendental);
template ArrayFunction<double> OnArrays(KernelContext&, Transcendental);
template ArrayFunction<Complex128> OnArrays(KernelContext&, Transcendental);

}  // namespace pirlift
