// Kernels that apply a function to each element. Broadcasting, conversion and threads are dealt with once, by MapTiles,
// so that all a kernel instantiates is one loop over contiguous arrays.
#pragma once

#include <array>
#include <type_traits>
#include <utility>

#include "kernels/executor/kernel.h"

namespace pirlift {

inline constexpr int kMaxMapOperands = 3;

struct MapOperand {
  const Tensor& tensor;
  DType read_as;
};

// A run of result elements and the operand elements that go with them. The result overlaps no operand.
struct Tile {
  static constexpr int64_t kMaxCount = 512;

  template <class T>
  const T* In(int operand) const {
    return static_cast<const T*>(operands[operand]);
  }
  template <class T>
  T* Out() const {
    return static_cast<T*>(result);
  }

  std::array<const void*, kMaxMapOperands> operands;
  void* result;
  int64_t count;
};

// Has `compute` fill the result "out", writing elements of type `written_as`.
void MapTiles(KernelContext& k, std::initializer_list<MapOperand> operands, DType written_as,
              FunctionRef<void(const Tile&)> compute);

// The op's operands by position.
const Tensor& Operand(const KernelContext& k, int position);

// Each element as a byte that is 1 or 0. Compilers make vector code of loops over these, and not of loops over bools.
Tensor TruthBytes(const Tensor& x);

// Writes a number attribute, or the tensor that stands in for it, as one element of type `dtype`.
void StoreNumber(const KernelContext& k, std::string_view param, DType dtype, void* number);
// A number attribute in the element type of the first operand, as Paddle's kernels take it, and then as a T.
void ReadNumber(const KernelContext& k, std::string_view param, DType dtype, void* number);
template <class T>
T Number(const KernelContext& k, std::string_view param) {
  T number{};
  ReadNumber(k, param, kDTypeOf<T>, &number);
  return number;
}

template <class Function, class Result, class... Elements>
void MapArrays(const Function& shared, int64_t count, Result* __restrict out, const Elements* __restrict... in) {
  const Function function = shared;  // a local copy, whose captures no store can change
  for (int64_t i = 0; i < count; ++i) out[i] = function(in[i]...);
}

// out = function(operands...), with the operands read as `Elements`.
template <class... Elements, class Function>
void Map(KernelContext& k, const Function& function, const std::conditional_t<true, Tensor, Elements>&... operands) {
  using Result = std::invoke_result_t<Function, Elements...>;
  MapTiles(k, {{operands, kDTypeOf<Elements>}...}, kDTypeOf<Result>, [&](const Tile& tile) {
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      MapArrays(function, tile.count, tile.Out<Result>(), tile.In<Elements>(kIndex)...);
    }(std::index_sequence_for<Elements...>());
  });
}

template <class T, class Function>
void MapUnary(KernelContext& k, const Function& function) {
  Map<T>(k, function, Operand(k, 0));
}

template <class T, class Function>
void MapBinary(KernelContext& k, const Function& function) {
  Map<T, T>(k, function, Operand(k, 0), Operand(k, 1));
}

// The kernels, for some element types, of an op that is a function without captures: Unary<float>([](auto x) {...}).
template <class... Types, class Function>
KernelEntry::ByType Unary(Function /*function*/) {
  return {{kDTypeOf<Types>, [](KernelContext& k) { MapUnary<Types>(k, Function()); }}...};
}

template <class... Types, class Function>
KernelEntry::ByType Binary(Function /*function*/) {
  return {{kDTypeOf<Types>, [](KernelContext& k) { MapBinary<Types>(k, Function()); }}...};
}

// Lets integers use the widest of the floating-point kernels.
KernelEntry::ByType AlsoForIntegers(KernelEntry::ByType kernels);

}  // namespace pirlift
