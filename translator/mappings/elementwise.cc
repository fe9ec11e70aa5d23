#include "translator/mappings/elementwise.h"

namespace pirlift {
namespace {

Term AlignShorter(Term shorter, int64_t rank, int64_t axis) {
  const int64_t start = axis < 0 ? rank - shorter.rank() + axis + 1 : axis;
  Require(start >= 0 && start <= rank, "axis ", axis, " is out of range for ranks ", rank, " and ", shorter.rank());
  // Fluid let trailing dims of 1 hang over the end.
  const int64_t fitting = rank - start;
  if (fitting < shorter.rank()) {
    for (Dim dim : shorter.type().shape.Slice(fitting)) {
      Require(dim.Is(1), "an operand of shape ", shorter.type().shape, " does not fit in rank ", rank, " at axis ",
              axis);
    }
    return Squeeze(shorter, Iota(shorter.rank()).Slice(fitting));
  }
  return shorter.type().size().Is(1) ? shorter : Unsqueeze(shorter, Iota(fitting).Slice(shorter.rank()));
}

DType Promoted(DType a, DType b) {
  const DType wider = std::max(a, b);
  if (wider == DType::kC64 && std::min(a, b) == DType::kF64) return DType::kC128;
  if (wider == DType::kBF16 && std::min(a, b) == DType::kF16) return DType::kF32;
  return wider == DType::kI8 && std::min(a, b) == DType::kU8 ? DType::kI16 : wider;
}

}  // namespace

std::pair<Term, Term> AlignAtAxis(Term x, Term y, int64_t axis) {
  if (x.rank() < y.rank()) return {AlignShorter(x, y.rank(), axis), y};
  if (x.rank() > y.rank()) return {x, AlignShorter(y, x.rank(), axis)};
  const bool overhangs = axis > 0 && axis < y.rank() && SameShape(y.type().shape.Slice(-axis), Shape(axis, 1)) &&
                         !SameShape(x.type().shape, y.type().shape);
  return {x, overhangs ? AlignShorter(y, x.rank(), axis) : y};
}

std::pair<Term, Term> AlignedOperands(LegacyOp& op, int64_t axis) {
  const Term x = op.In("X");
  const Term y = op.In("Y");
  const DType dtype = Promoted(x.dtype(), y.dtype());
  // From 1.7 on Paddle has no use for the axis where the ranks are equal.
  return AlignAtAxis(Cast(x, dtype), Cast(y, dtype), x.rank() == y.rank() && op.SavedSince(1, 7) ? -1 : axis);
}

namespace {

void ConvertElementwise(LegacyOp& op) {
  // oneDNN's quantized kernels scale their operands by these.
  for (const char* name : {"Scale_x", "Scale_y", "Scale_out"}) {
    if (op.HasAttr(name) && op.Real(name) != 1) Unsupported("pirlift does not handle its attribute ", name);
  }
  OpDraft draft = op.Draft();
  const int64_t axis = op.Int("axis");
  const bool disregarded = op.type() == "grad_add" && op.SavedSince(2, 4);
  std::tie(draft["x"], draft["y"]) = AlignedOperands(op, disregarded ? -1 : axis);
  op.Emit(std::move(draft));
}

// Integer quotients went towards zero in early releases, as `divide` still does.
void ConvertFloorDiv(LegacyOp& op) {
  const auto [x, y] = AlignedOperands(op, op.Int("axis"));
  op.Bind("Out", Binary(op.SavedBefore(2, 4) && IsInteger(x.dtype()) ? "divide" : "floor_divide", x, y));
}

void ConvertMod(LegacyOp& op) {
  const auto [x, y] = AlignedOperands(op, op.Int("axis"));
  op.Bind("Out", op.SavedBefore(2, 0) && IsInteger(x.dtype()) ? x - x / y * y : Binary("remainder", x, y));
}

void ConvertCast(LegacyOp& op) {
  op.Ignore("in_dtype");
  op.Bind("Out", Cast(op.In("X"), op.DataType("out_dtype")));
}

void ConvertScale(LegacyOp& op) {
  OpDraft draft = op.Draft();
  if (!op.Has("BiasTensor")) {
    op.Emit(std::move(draft));
    return;
  }
  const Term x = op.In("X");
  const Term bias = ScalarOf(op.builder(), op.In("BiasTensor"), x.dtype());
  const Term scale = ScalarOf(op.builder(), draft["scale"], x.dtype());
  op.Bind("Out", op.Bool("bias_after_scale") ? x * scale + bias : (x + bias) * scale);
}

// The functors are nested in the order listed: binary(x, unary(y)), or unary(binary(x, y)).
void ConvertFusedActivation(LegacyOp& op) {
  const Strings functors = op.Attr("functor_list").AsStrings();
  Require(functors.size() == 2, "functor_list must name two functions, not ", functors.size());
  const bool binary_outside = functors[0].starts_with("elementwise_");
  const std::string& binary = functors[binary_outside ? 0 : 1];
  const std::string& unary = functors[binary_outside ? 1 : 0];
  if ((binary != "elementwise_add" && binary != "elementwise_mul") ||
      !Strings{"scale", "relu", "tanh", "sigmoid", "gelu"}.Contains(unary)) {
    Unsupported("it cannot fuse ", Quoted(functors[0]), " with ", Quoted(functors[1]));
  }
  const double scale = op.Real("scale");
  const auto activate = [&](Term x) {
    if (unary == "scale") return x.Op("scale", {scale});
    return unary == "gelu" ? x.Op("gelu", {true}) : x.Op(unary);
  };
  const auto combine = [&](Term y) {
    const auto [a, b] = AlignAtAxis(op.In("X"), y, op.Int("axis"));
    return binary == "elementwise_add" ? a + b : a * b;
  };
  const Term inner = binary_outside ? activate(op.In("Y")) : combine(op.In("Y"));
  op.Bind("Out", binary_outside ? combine(inner) : activate(inner));
  if (op.Bool("save_intermediate_out")) op.Bind("IntermediateOut", inner);
}

const ConverterTable kConverters = {
    {"elementwise", ConvertElementwise},
    {"floordiv", ConvertFloorDiv},
    {"mod", ConvertMod},
    {"cast", ConvertCast},
    {"scale", ConvertScale},
    {"fused_elemwise_activation", ConvertFusedActivation},
};

}  // namespace
}  // namespace pirlift
