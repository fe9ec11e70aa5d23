// The epilogue on a tile of vectors. Included once for each target.
#if defined(PIRLIFT_EPILOGUE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PIRLIFT_EPILOGUE_INL_H
#undef PIRLIFT_EPILOGUE_INL_H
#else
#define PIRLIFT_EPILOGUE_INL_H
#endif

#include "kernels/cpu/dense/epilogue.h"
#include "kernels/cpu/simd/vector-inl.h"

// Runs the next statement for each row `r` and vector `v` of a tile of kRows x kVectors.
#define PIRLIFT_FOR_TILE \
  PIRLIFT_UNROLL for (int r = 0; r < kRows; ++r) PIRLIFT_UNROLL for (int v = 0; v < kVectors; ++v)

HWY_BEFORE_NAMESPACE();
namespace pirlift::cpu::HWY_NAMESPACE {

// Applies one of the activations that are too long to repeat in every kernel.
void ActivateVectors(const float* from, float* to, int64_t vectors, const Epilogue& epilogue);

// Only the last vector of a tile's row may be partial, with `lanes` lanes.
template <int kVectors>
HWY_INLINE int64_t LanesOf(int vector, int64_t lanes) {
  return vector + 1 < kVectors ? kLanes : lanes;
}

template <int kRows, int kVectors>
HWY_INLINE void Activate(Vec (&tile)[kRows][kVectors], const Epilogue& epilogue, int64_t column, int64_t lanes) {
  if (epilogue.activation == Activation::kNone) return;
  if (epilogue.activation == Activation::kRelu) {
    // In this order a NaN becomes 0, as in Paddle.
    PIRLIFT_FOR_TILE tile[r][v] = hn::Max(tile[r][v], Zeros());
  } else if (epilogue.activation == Activation::kHardSwish) {
    PIRLIFT_FOR_TILE {
      tile[r][v] *= Clamp(hn::MulAdd(tile[r][v], Splat(epilogue.alpha), Splat(epilogue.beta)), Zeros(), Splat(1));
    }
  } else if (epilogue.activation == Activation::kClip) {
    PIRLIFT_FOR_TILE tile[r][v] = Clamp(tile[r][v], Splat(epilogue.alpha), Splat(epilogue.beta));
  } else if (epilogue.activation == Activation::kLeakyRelu) {
    Vec slopes[kVectors];
    PIRLIFT_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      slopes[v] = epilogue.slopes ? LoadFirst(epilogue.slopes + column + v * kLanes, LanesOf<kVectors>(v, lanes))
                                  : Splat(epilogue.alpha);
    }
    PIRLIFT_FOR_TILE tile[r][v] = hn::IfNegativeThenElse(tile[r][v], tile[r][v] * slopes[v], tile[r][v]);
  } else {
    HWY_ALIGN float values[kRows * kVectors * kLanes];
    PIRLIFT_FOR_TILE Store(tile[r][v], values + (r * kVectors + v) * kLanes);
    ActivateVectors(values, values, kRows * kVectors, epilogue);
    PIRLIFT_FOR_TILE tile[r][v] = Load(values + (r * kVectors + v) * kLanes);
  }
}

template <int kRows, int kVectors>
HWY_INLINE void MapChannels(Vec (&tile)[kRows][kVectors], const float* scale, const float* shift, int64_t lanes) {
  PIRLIFT_FOR_TILE tile[r][v] = hn::MulAdd(tile[r][v], LoadFirst(scale + v * kLanes, LanesOf<kVectors>(v, lanes)),
                                           LoadFirst(shift + v * kLanes, LanesOf<kVectors>(v, lanes)));
}

template <int kRows, int kVectors>
HWY_INLINE void Climb(Vec (&tile)[kRows][kVectors], const Staircase& staircase, int64_t column, int64_t lanes) {
  const int64_t stride = staircase.stride;
  const float* row = staircase.table + column;
  for (int left = staircase.roundings;; --left) {
    MapChannels(tile, row, row + stride, lanes);
    row += 2 * stride;
    if (left == 0) break;
    if (staircase.ties_away) {
      PIRLIFT_FOR_TILE tile[r][v] = Round(tile[r][v], true);
    } else {
      PIRLIFT_FOR_TILE tile[r][v] = Round(tile[r][v], false);
    }
  }
  PIRLIFT_FOR_TILE tile[r][v] = Clamp(tile[r][v], LoadFirst(row + v * kLanes, LanesOf<kVectors>(v, lanes)),
                                      LoadFirst(row + stride + v * kLanes, LanesOf<kVectors>(v, lanes)));
}

template <int kRows, int kVectors>
HWY_INLINE void AddRows(Vec (&tile)[kRows][kVectors], const float* rows, int64_t stride, int64_t lanes) {
  PIRLIFT_FOR_TILE {
    if (v == 0 && r > 0) Advance(rows, stride);
    tile[r][v] += LoadFirst(rows + v * kLanes, LanesOf<kVectors>(v, lanes));
  }
}

template <int kRows, int kVectors>
HWY_INLINE void StoreRows(const Vec (&tile)[kRows][kVectors], float* rows, int64_t stride, int64_t lanes) {
  const auto store = [&](int64_t last_lanes) HWY_ATTR __attribute__((always_inline)) {
    PIRLIFT_FOR_TILE {
      if (v == 0 && r > 0) Advance(rows, stride);
      StoreFirst(tile[r][v], rows + v * kLanes, LanesOf<kVectors>(v, last_lanes));
    }
  };
  if (!kMasksAreFree && HWY_LIKELY(lanes >= kLanes)) {
    store(kLanes);
  } else {
    store(lanes);
  }
}

// Applies the epilogue and stores the tile.
template <int kRows, int kVectors>
HWY_INLINE void FinishVectors(Vec (&tile)[kRows][kVectors], const Output& output, int64_t row, int64_t column,
                              int64_t lanes) {
  const Epilogue& epilogue = output.epilogue;
  if (HWY_LIKELY(epilogue.bias))
    PIRLIFT_FOR_TILE tile[r][v] += LoadFirst(epilogue.bias + column + v * kLanes, LanesOf<kVectors>(v, lanes));
  if (epilogue.residual && !epilogue.residual_last) {
    AddRows(tile, epilogue.residual + row * epilogue.residual_stride + column, epilogue.residual_stride, lanes);
  }
  Activate(tile, epilogue, column, lanes);
  if (epilogue.scale) MapChannels(tile, epilogue.scale + column, epilogue.shift + column, lanes);
  if (HWY_UNLIKELY(epilogue.staircase.table)) Climb(tile, epilogue.staircase, column, lanes);
  if (epilogue.residual && epilogue.residual_last) {
    AddRows(tile, epilogue.residual + row * epilogue.residual_stride + column, epilogue.residual_stride, lanes);
  }
  StoreRows(tile, output.data + row * output.stride + column, output.stride, lanes);
}

// Tiles at an edge are rare, so their code is compiled once, in FinishSums.
template <int kRows, int kVectors>
HWY_INLINE void FinishPartOfTile(Vec (&tile)[kRows][kVectors], const Output& output, int64_t row, int64_t column,
                                 int64_t rows, int64_t columns) {
  constexpr int64_t kWidth = kVectors * kLanes;
  HWY_ALIGN float sums[kRows * kWidth];
  PIRLIFT_FOR_TILE Store(tile[r][v], sums + r * kWidth + v * kLanes);
  cpu::FinishSums(sums, kWidth, rows, HWY_MIN(columns, kWidth), output, row, column);
}

// Finishes a tile of sums, of which `columns` exist. Those reach into its last vector.
template <int kRows, int kVectors>
HWY_INLINE void FinishTile(Vec (&tile)[kRows][kVectors], const Output& output, int64_t row, int64_t column,
                           int64_t columns) {
  if constexpr (kMaskedLoadsAreFree) {
    FinishVectors(tile, output, row, column, columns - (kVectors - 1) * kLanes);
  } else if (HWY_LIKELY(columns >= kVectors * kLanes)) {
    FinishVectors(tile, output, row, column, kLanes);
  } else {
    FinishPartOfTile(tile, output, row, column, kRows, columns);
  }
}

}  // namespace pirlift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
