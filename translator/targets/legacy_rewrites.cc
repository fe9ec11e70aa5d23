// What Paddle 2.6 has no op for, or no attribute that is wide enough.
#include <cmath>

#include "translator/targets/file_values.h"
#include "translator/targets/rewrite.h"

namespace pirlift {
namespace {

// Whether a literal loses anything that matters to elements of `dtype` when a float32 attribute holds it.
bool NeedsMoreThanFloat(const Rewrite& r, std::string_view param, DType dtype) {
  return r.IsLiteral(param) && !IsLowPrecision(dtype) && !IsExactInFloat(r.Arg(param).literal);
}

Term Operand(const Rewrite& r, std::string_view param, DType dtype) {
  return ScalarOf(r.builder(), r.Arg(param), dtype);
}

void RewriteShape64(Rewrite& r) { r.Set("out", Cast(r.In("input").Op("shape"), DType::kI64)); }

void RewriteScale(Rewrite& r) {
  const Term x = r.In("x");
  if (!NeedsMoreThanFloat(r, "scale", x.dtype()) && !NeedsMoreThanFloat(r, "bias", x.dtype())) return;
  const Term scale = Operand(r, "scale", x.dtype());
  const Term bias = Operand(r, "bias", x.dtype());
  r.Set("out", r.Bool("bias_after_scale") ? x * scale + bias : (x + bias) * scale);
}

void RewritePow(Rewrite& r) {
  const Term x = r.In("x");
  if (NeedsMoreThanFloat(r, "y", x.dtype())) r.Set("out", Binary("elementwise_pow", x, Operand(r, "y", x.dtype())));
}

void RewriteClip(Rewrite& r) {
  const Term x = r.In("x");
  if (!NeedsMoreThanFloat(r, "min", x.dtype()) && !NeedsMoreThanFloat(r, "max", x.dtype())) return;
  r.Set("out", x.Op("clip", {Operand(r, "min", x.dtype()), Operand(r, "max", x.dtype())}));
}

void RewriteFullLike(Rewrite& r) {
  const DType dtype = r.op().result()->type().dtype;
  if (r.IsLiteral("value") && !NeedsMoreThanFloat(r, "value", dtype)) return;
  const Term x = r.In("x");
  const Term value = Operand(r, "value", dtype);
  r.Set("out",
        x.rank() == 0 ? value : r.builder().Op("full_with_tensor", {Reshape(value, Ints{1}), ShapeOf(x), dtype}));
}

// `value` is real.
void RewriteFull(Rewrite& r) {
  const Attribute& value = r.Arg("value").literal;
  if (!value.Holds<Complex128>() || value.AsComplex().imag() == 0) return;
  const auto part = [&](double number) {
    return r.builder().Op("full", {r.Arg("shape"), number, RealOf(r.DataType("dtype"))});
  };
  r.Set("out", part(value.AsComplex().real()).Op("complex", {part(value.AsComplex().imag())}));
}

// It has lists for bool, int32, int64 and float32 only.
void RewriteAssignValue(Rewrite& r) {
  const DType dtype = r.DataType("dtype");
  if (dtype == DType::kBool || dtype == DType::kI32 || dtype == DType::kI64 || dtype == DType::kF32) return;
  OpDraft draft = r.Draft();
  const Reals values = r.RealList("values");
  if (IsComplex(dtype)) {
    const bool pairs = HoldsComplexPairs(r.op(), values);
    draft["dtype"] = RealOf(dtype);
    if (pairs) draft["shape"] = r.IntList("shape") + Ints{2};
    const Term parts = r.builder().Create(draft)["out"];
    return r.Set("out", pairs ? parts.Op("as_complex") : Cast(parts, dtype));
  }
  draft["dtype"] = IsFloat(dtype) ? DType::kF32 : DType::kI32;
  Term sum = Cast(r.builder().Create(draft)["out"], dtype);
  // A float64 is the sum of three float32s.
  Reals rest = values;
  for (int term = 1; term < 3 && dtype == DType::kF64; ++term) {
    for (double& value : rest) {
      if (std::isfinite(value) && std::isinf(static_cast<float>(value)))
        Unsupported(value, " is too large for float32");
      value = std::isfinite(value) ? value - static_cast<float>(value) : 0;
    }
    if (rest == Reals(rest.size(), 0)) break;
    draft["values"] = rest;
    sum = sum + Cast(r.builder().Create(draft)["out"], dtype);
  }
  r.Set("out", sum);
}

// `range` takes three tensors of its result's type.
void RewriteArange(Rewrite& r) {
  const DType dtype = r.DataType("dtype");
  OpDraft draft = r.Draft();
  bool changed = false;
  for (const char* param : {"start", "end", "step"}) {
    if (!r.IsLiteral(param) && r.In(param).dtype() == dtype) continue;
    draft[param] =
        r.IsLiteral(param) ? r.builder().Op("full", {Ints{1}, r.Arg(param), dtype}) : Cast(r.In(param), dtype);
    changed = true;
  }
  if (changed) r.Replace(std::move(draft));
}

void RewriteReduceAs(Rewrite& r) {
  const Term x = r.In("x");
  const Term target = r.In("target");
  const int64_t leading = x.rank() - target.rank();
  Ints broadcast;
  for (int64_t axis = 0; axis < target.rank(); ++axis) {
    if (target.dim(axis).Is(1)) {
      broadcast.push_back(axis);
    } else if (!target.dim(axis).Is(x.dim(leading + axis))) {
      Unsupported("which axes it sums is known only at run time");
    }
  }
  const Term trailing = leading > 0 ? Sum(x, Iota(leading)) : x;
  r.Set("out", Cast(broadcast.empty() ? trailing : Sum(trailing, broadcast, true), r.op().result()->type().dtype));
}

void RewriteSliceArrayDense(Rewrite& r) {
  const Term array = r.In("input");
  const Term index = Reshape(
      ScalarOf(r.builder(), r.IsLiteral("starts") ? Argument(r.Int("starts")) : r.Arg("starts"), DType::kI64), Ints{1});
  r.Set("out", array.Op("array_read", {Where(index < 0, index + array.Op("array_length"), index)}));
}

// The index of an array is an int64 tensor.
void RewriteArrayIndex(Rewrite& r) {
  if (!r.IsLiteral("i") && r.In("i").dtype() == DType::kI64) return;
  OpDraft draft = r.Draft();
  draft["i"] =
      r.IsLiteral("i") ? r.builder().Op("full", {Ints{1}, r.Arg("i"), DType::kI64}) : Cast(r.In("i"), DType::kI64);
  r.Replace(std::move(draft));
}

constexpr RewriteEntry ForLegacy(std::string_view op, void (*function)(Rewrite&)) {
  return {op, function, Release::kPaddle26, Release::kPaddle26};
}

const RewriteTable kRewrites = {
    ForLegacy("arange", RewriteArange),
    ForLegacy("array_read", RewriteArrayIndex),
    ForLegacy("array_write", RewriteArrayIndex),
    ForLegacy("assign_value", RewriteAssignValue),
    ForLegacy("clip", RewriteClip),
    ForLegacy("full", RewriteFull),
    ForLegacy("full_like", RewriteFullLike),
    ForLegacy("pow", RewritePow),
    ForLegacy("reduce_as", RewriteReduceAs),
    ForLegacy("scale", RewriteScale),
    ForLegacy("shape64", RewriteShape64),
    ForLegacy("slice_array_dense", RewriteSliceArrayDense),
};

}  // namespace
}  // namespace pirlift
