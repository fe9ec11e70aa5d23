// Functions that the C library computes one element at a time, on whole arrays with vector instructions.
#pragma once

#include "kernels/reference/support/elementwise.h"
#include "kernels/reference/support/routines.h"

namespace pirlift {

enum class Transcendental { kExp, kExpm1, kLog, kLog1p, kTanh, kSin, kCos, kErf };

// For float, double and, but for kErf, Complex128.
template <class T>
ArrayFunction<T> OnArrays(KernelContext& k, Transcendental function);

// out = after(x, function(before(x))) for the op's first operand x.
template <class T, class Before, class After>
void MapThrough(KernelContext& k, const Before& before, Transcendental function, const After& after) {
  const ArrayFunction<T> apply = OnArrays<T>(k, function);
  MapTiles(k, {{Operand(k, 0), kDTypeOf<T>}}, kDTypeOf<T>, [&](const Tile& tile) {
    T middle[Tile::kMaxCount];
    MapArrays(before, tile.count, middle, tile.In<T>(0));
    apply(middle, middle, tile.count);
    MapArrays(after, tile.count, tile.Out<T>(), tile.In<T>(0), middle);
  });
}

// The kernel of an op that is just `kFunction`.
template <Transcendental kFunction, class T>
void TranscendentalKernel(KernelContext& k) {
  const ArrayFunction<T> apply = OnArrays<T>(k, kFunction);
  MapTiles(k, {{Operand(k, 0), kDTypeOf<T>}}, kDTypeOf<T>,
           [&](const Tile& tile) { apply(tile.In<T>(0), tile.Out<T>(), tile.count); });
}

template <Transcendental kFunction>
KernelEntry::ByType TranscendentalKernels() {
  return AlsoForIntegers({{DType::kF32, TranscendentalKernel<kFunction, float>},
                          {DType::kF64, TranscendentalKernel<kFunction, double>},
                          {DType::kC128, TranscendentalKernel<kFunction, Complex128>}});
}

}  // namespace pirlift
