#include "ir/ops/support/movement.h"
#include "ir/ops/terms.h"

namespace pirlift {
namespace {

// Half of a real signal's spectrum mirrors the other half, so the last axis may hold only that.
void InferFft(RuleContext& c) {
  const Type& x = c.In("x");
  const Ints axes = DistinctAxes(c.IntList("axes"), x.rank());
  const std::string& normalization = c.String("normalization");
  Require(Strings{"backward", "forward", "ortho"}.Contains(normalization), "there is no normalization ",
          Quoted(normalization));
  Require(!axes.empty(), "it needs an axis");
  const bool from_real = c.Has("onesided");
  const bool to_real = c.Has("last_dim_size");
  Require(from_real ? IsFloat(x.dtype) : IsComplex(x.dtype), "x must be ", from_real ? "real" : "complex");
  Dim last = x.dim(axes.back());
  if (from_real && c.Bool("onesided")) last = FloorDiv(last, 2) + 1;
  if (to_real) last = c.Int("last_dim_size") > 0 ? c.Int("last_dim_size") : (last - 1) * 2;
  for (int64_t axis : axes) c.RequireAtMost(1, x.dim(axis), "a transform needs a point");
  c.RequireAtMost(1, last, "a transform needs a point");
  c.Set("out", to_real ? RealOf(x.dtype) : ComplexOf(x.dtype), x.shape.Replaced(axes.back(), last));
}

bool TimeComesFirst(const RuleContext& c) {
  Require(c.Int("axis") == 0 || c.Int("axis") == -1, "axis must be 0 or -1");
  Require(c.Int("hop_length") > 0, "hop_length must be positive");
  return c.Int("axis") == 0;
}

// The frames are [count, length, ...] or [..., length, count].
void InferFrame(RuleContext& c) {
  const Type& x = c.InOfRank("x", 1, kMaxRank);
  const bool first = TimeComesFirst(c);
  const Dim length = c.Int("frame_length");
  const Dim samples = x.dim(c.Int("axis"));
  c.RequireAtMost(length, samples, "a frame must fit the signal");
  const Dim count = FloorDiv(samples - length, c.Int("hop_length")) + 1;
  c.Set("out", x.dtype, first ? Shape{count, length} + x.shape.Without(0) : x.shape.Without(-1) + Shape{length, count});
}

void InferOverlapAdd(RuleContext& c) {
  const Type& x = c.InOfRank("x", 2, kMaxRank);
  const bool first = TimeComesFirst(c);
  const Shape samples = {(x.dim(first ? 0 : -1) - 1) * c.Int("hop_length") + x.dim(first ? 1 : -2)};
  c.Set("out", x.dtype, first ? samples + x.shape.Slice(2) : x.shape.Slice(0, -2) + samples);
}

void ExpandStft(Expansion& e) {
  Require(e.In("x").rank() == 2, "x must be a batch of signals");
  const Term frames = e.In("x").Op("frame", {e.Int("n_fft"), e.Int("hop_length"), -1});
  const Term windowed = frames * Reshape(e.In("window"), Ints{e.Int("n_fft"), 1});
  e.Set("out",
        windowed.Op("fft_r2c", {Ints{1}, e.Bool("normalized") ? "ortho" : "backward", true, e.Bool("onesided")}));
}

const RuleTable kRules = {{"fft", InferFft}, {"frame", InferFrame}, {"overlap_add", InferOverlapAdd}};
const ExpansionTable kExpansions = {{"stft", ExpandStft}};

}  // namespace
}  // namespace pirlift
