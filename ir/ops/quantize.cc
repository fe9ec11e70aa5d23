#include "ir/ops/quantize.h"

#include "ir/ops/support/formulas.h"
#include "ir/shape/rule.h"

namespace pirlift {
namespace {

void RequireScales(RuleContext& c) {
  const Dim scales = c.In("scale").size();
  if (c.Int("quant_axis") < 0) {
    c.RequireAtMost(1, scales, "scale must not be empty");
  } else {
    c.RequireEqual(scales, c.In("x").dim(c.Axis("quant_axis", c.In("x").rank())), "the counts of scales and channels");
  }
}

void InferQuantizeLinear(RuleContext& c) {
  if (!c.Bool("is_test")) Unsupported("quantize_linear can learn its scale only in a legacy program");
  Require(c.Int("round_type") == 0 || c.Int("round_type") == 1, "round_type must be 0 or 1");
  RequireScales(c);
  c.SetLike("y", c.In("x"));
}

void InferDequantizeLinear(RuleContext& c) {
  RequireScales(c);
  c.Set("y", c.In(c.Bool("only_observer") ? "x" : "scale").dtype, c.In("x").shape);
}

const RuleTable kRules = {{"quantize_linear", InferQuantizeLinear}, {"dequantize_linear", InferDequantizeLinear}};

Term ApplyLinear(std::string_view op, const Quantizer& quantizer, Term x, Term scale) {
  const int64_t largest = LargestLevel(quantizer.bit_length);
  return x.Op(op, {scale, FullLike(scale, 0)},
              {{"quant_axis", quantizer.axis},
               {"bit_length", quantizer.bit_length},
               {"qmin", -largest - 1},
               {"qmax", largest},
               {"round_type", quantizer.round_type}});
}

Quantizer QuantizerOf(const Expansion& e) {
  return {e.Int("bit_length"), e.Int("round_type"), e.Has("quant_axis") ? e.Int("quant_axis") : kPerTensor};
}

// The ops with "dequantize" in their name go there and back.
void SetQuantized(Expansion& e, Term scale) {
  const Quantizer quantizer = QuantizerOf(e);
  const Term levels = quantizer.Quantize(e.In("x"), scale);
  const bool round_trip = e.op_name().contains("dequantize");
  e.Set("out", round_trip ? quantizer.Dequantize(levels, scale) : levels);
  e.Set("out_scale", scale);
}

void ExpandAbsMaxQuantize(Expansion& e) {
  if (e.Has("is_test") && e.Bool("is_test")) Unsupported("with is_test it has no scale to use");
  SetQuantized(e, AbsMax(e.In("x"), QuantizerOf(e).axis));
}

Term ObserveMovingAverage(Expansion& e) {
  const MovingAbsMax moving(e.In("x"), e.In("in_accum"), e.In("in_state"), e.Real("moving_rate"));
  e.Set("out_accum", moving.accum);
  e.Set("out_state", moving.state);
  return moving.scale;
}

void ForwardState(Expansion& e) {
  if (e.Has("in_accum")) e.Set("out_accum", e.In("in_accum"));
  if (e.Has("in_state")) e.Set("out_state", e.In("in_state"));
}

void ExpandMovingAverageQuantize(Expansion& e) {
  if (e.Bool("is_test")) ForwardState(e);
  SetQuantized(e, e.Bool("is_test") ? e.In("in_scale") : ObserveMovingAverage(e));
}

void ExpandMovingAverageScale(Expansion& e) {
  e.Set("out", e.In("x"));
  if (e.Bool("is_test")) {
    ForwardState(e);
  } else {
    e.Set("out_scale", ObserveMovingAverage(e));
  }
}

void ExpandRangeQuantize(Expansion& e) {
  if (!e.Bool("is_test")) Unsupported("its window of past scales exists only in a legacy program");
  SetQuantized(e, e.In("in_scale"));
}

void ExpandDequantizeMaxAbs(Expansion& e) {
  const Term scale = Item(e.In("scale"));
  e.Set("out", Cast(e.In("x"), scale.dtype()) * scale / e.Real("max_range"));
}

// With two scales, x is a layer's output: the first is its weight's, by channel, and the second its input's.
void ExpandChannelWiseDequantize(Expansion& e) {
  const Term x = e.In("x");
  const Terms scales = e.Ins("scales");
  const Ints bits = e.IntList("quant_bits");
  Require(scales.size() <= 2 && bits.size() >= scales.size(), "it takes one or two scales, each with its quant_bits");
  const int64_t axis = e.Axis(scales.size() == 1 ? "quant_axis" : "x_num_col_dims", x.rank());
  Term out = x * Reshape(scales[0], Ints(x.rank() - axis, 1).Replaced(0, -1));
  auto range = static_cast<double>(LargestLevel(bits[0]));
  if (scales.size() == 2) {
    out = out * Item(scales[1]);
    range *= static_cast<double>(LargestLevel(bits[1]));
  }
  e.Set("out", out / range);
}

// The low seven bits of x index the dictionary, and the eighth is the sign.
void ExpandDequantizeLog(Expansion& e) {
  const Term code = Cast(e.In("x"), DType::kI32);
  const Term index = Reshape(Binary("remainder", code, 128), Ints{-1});
  const Term magnitude = ReshapeLike(Reshape(e.In("dict"), Ints{-1}).Op("index_select", {index, 0}), code);
  e.Set("out", Where(code < 0, -magnitude, magnitude));
}

const ExpansionTable kExpansions = {
    {"fake_quantize_abs_max", ExpandAbsMaxQuantize},
    {"fake_quantize_dequantize_abs_max", ExpandAbsMaxQuantize},
    {"fake_channel_wise_quantize_abs_max", ExpandAbsMaxQuantize},
    {"fake_channel_wise_quantize_dequantize_abs_max", ExpandAbsMaxQuantize},
    {"fake_quantize_moving_average_abs_max", ExpandMovingAverageQuantize},
    {"fake_quantize_dequantize_moving_average_abs_max", ExpandMovingAverageQuantize},
    {"moving_average_abs_max_scale", ExpandMovingAverageScale},
    {"fake_quantize_range_abs_max", ExpandRangeQuantize},
    {"dequantize_abs_max", ExpandDequantizeMaxAbs},
    {"fake_dequantize_max_abs", ExpandDequantizeMaxAbs},
    {"fake_channel_wise_dequantize_max_abs", ExpandChannelWiseDequantize},
    {"dequantize_log", ExpandDequantizeLog},
};

}  // namespace

int64_t LargestLevel(int64_t bit_length) {
  Require(bit_length >= 1 && bit_length <= 32, "the bit length must be from 1 to 32, not ", bit_length);
  return (int64_t{1} << (bit_length - 1)) - 1;
}

Term Quantizer::Quantize(Term x, Term scale) const { return ApplyLinear("quantize_linear", *this, x, scale); }

Term Quantizer::Dequantize(Term levels, Term scale) const {
  return ApplyLinear("dequantize_linear", *this, levels, scale);
}

Term AbsMax(Term x, int64_t axis) {
  const Term magnitude = Abs(x);
  if (axis < 0) return Reshape(magnitude.Op("max", {Ints{}, false}), Ints{1});
  const Ints others = Iota(x.rank()).Without(axis);
  return others.empty() ? magnitude : magnitude.Op("max", {others, false});
}

MovingAbsMax::MovingAbsMax(Term x, Term old_accum, Term old_state, double rate) {
  Require(old_accum && old_state, "it needs InAccum and InState unless is_test is set");
  accum = old_accum * rate + Cast(Item(AbsMax(x)), old_accum.dtype());
  state = old_state * rate + 1;
  scale = Reshape(accum / state, Ints{1});
}

}  // namespace pirlift
