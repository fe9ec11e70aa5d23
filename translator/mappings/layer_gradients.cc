#include "ir/ops/products.h"
#include "translator/mappings/support/gradients.h"

namespace pirlift {
namespace {

Term AsRows(Term x) { return x.rank() == 2 ? x : Flatten(x, 0, x.rank() - 2); }

void BindMatMulGradients(LegacyOp& op, Term gradient, bool transpose_x, bool transpose_y) {
  Term x = op.In("X");
  Term y = op.In("Y");
  if (x.rank() == 1 && y.rank() == 1) gradient = Item(gradient);
  if (y.rank() == 1) {
    y = Unsqueeze(y, {transpose_y ? 0 : 1});
    gradient = Unsqueeze(gradient, {-1});
  }
  if (x.rank() == 1) {
    x = Unsqueeze(x, {transpose_x ? 1 : 0});
    gradient = Unsqueeze(gradient, {-2});
  }
  if (op.Wants("X@GRAD")) {
    const Term full = transpose_x ? MatMul(y, gradient, transpose_y, true) : MatMul(gradient, y, false, !transpose_y);
    BindGradient(op, "X", SumTo(full, x));
  }
  if (!op.Wants("Y@GRAD")) return;
  // A weight that the whole batch shares gets its sum from the product itself.
  if (y.rank() == 2 && !transpose_x) {
    x = AsRows(x);
    gradient = AsRows(gradient);
  }
  const Term full = transpose_y ? MatMul(gradient, x, true, transpose_x) : MatMul(x, gradient, !transpose_x, false);
  BindGradient(op, "Y", SumTo(full, y));
}

void ConvertMatMulV2Grad(LegacyOp& op) {
  const bool batched = op.type() == "bmm_grad";
  BindMatMulGradients(op, OutGrad(op), !batched && op.Bool("trans_x"), !batched && op.Bool("trans_y"));
}

void ConvertMatMulGrad(LegacyOp& op) {
  const bool transpose_x = op.Bool("transpose_X");
  const bool transpose_y = op.Bool("transpose_Y");
  if ((transpose_x && op.In("X").rank() == 1) || (transpose_y && op.In("Y").rank() == 1)) {
    Unsupported("the gradient of a transposed vector is not supported");
  }
  BindMatMulGradients(op, op.Real("alpha") == 1 ? OutGrad(op) : OutGrad(op) * op.Real("alpha"), transpose_x,
                      transpose_y);
}

void ConvertMulGrad(LegacyOp& op) {
  const int64_t x_split = op.Int("x_num_col_dims");
  const Term gradient = AsRows(FlattenFrom(OutGrad(op), x_split));
  const Term x = AsRows(FlattenFrom(op.In("X"), x_split));
  const Term y = AsRows(FlattenFrom(op.In("Y"), op.Int("y_num_col_dims")));
  if (op.Wants("X@GRAD")) BindGradient(op, "X", MatMul(gradient, y, false, true));
  if (op.Wants("Y@GRAD")) BindGradient(op, "Y", MatMul(x, gradient, true));
}

void ConvertDotGrad(LegacyOp& op) {
  const Term gradient = AlongAxis(OutGrad(op), op.In("X"), 0);
  op.Bind("X@GRAD", op.In("Y") * gradient);
  op.Bind("Y@GRAD", op.In("X") * gradient);
}

Term ExpandLike(Term values, Term x) { return x.rank() == 0 ? Item(values) : values.Op("expand", {ShapeOf(x)}); }

void ConvertMeanGrad(LegacyOp& op) {
  op.Bind("X@GRAD", ExpandLike(Item(OutGrad(op)) / CountOf(op.In("X")), op.In("X")));
}

// `reduced` with a 1 in place of each axis that the op took out of `x`.
Term WithReducedAxes(LegacyOp& op, Term reduced, Term x) {
  const Ints axes = op.IntList("dim");
  op.Ignore("keep_dim");
  if (op.Bool("reduce_all") || axes.empty() || x.rank() == 0) return Item(reduced);
  Terms sizes;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const bool is_reduced = axes.Contains(axis) || axes.Contains(axis - x.rank());
    sizes.push_back(is_reduced ? Scalar(op.builder(), 1, DType::kI64) : SizeOf(x, axis));
  }
  return Reshape(reduced, sizes);
}

// Every element that ties for a maximum or minimum gets the whole gradient.
void ConvertReduceGrad(LegacyOp& op) {
  for (const char* dtype : {"in_dtype", "out_dtype"}) op.Ignore(dtype);
  const Term x = op.In("X");
  Term gradient = WithReducedAxes(op, Cast(OutGrad(op), x.dtype()), x);
  if (op.type() == "reduce_mean_grad") gradient = gradient / (CountOf(x) / CountOf(gradient));
  const bool spreads = op.type() == "reduce_sum_grad" || op.type() == "reduce_mean_grad";
  op.Bind("X@GRAD",
          spreads ? ExpandLike(gradient, x) : Masked(gradient, Equal(x, WithReducedAxes(op, op.In("Out"), x))));
}

void ConvertSquaredL2NormGrad(LegacyOp& op) { op.Bind("X@GRAD", op.In("X") * (Item(OutGrad(op)) * 2)); }

void ConvertSoftmaxGrad(LegacyOp& op) {
  const Term out = op.In("Out");
  op.Bind("X@GRAD", out * (OutGrad(op) - Sum(OutGrad(op) * out, {op.Int("axis")}, true)));
}

void ConvertLogSoftmaxGrad(LegacyOp& op) {
  op.Bind("X@GRAD", OutGrad(op) - Exp(op.In("Out")) * Sum(OutGrad(op), {op.Int("axis")}, true));
}

// Normalising `x` by its own mean and variance over `axes`. Both are computed anew, as releases save them differently.
struct Normalization {
  Normalization(Term x, Ints over, double epsilon) : axes(std::move(over)) {
    Require(!axes.empty(), x.type(), " has no axis to normalise over");
    const Term centred = x - Mean(x, axes, true);
    inverse_deviation = (Mean(Square(centred), axes, true) + epsilon).Op("rsqrt");
    normalized = centred * inverse_deviation;
  }

  // From that of `normalized`.
  Term InputGradient(Term gradient) const {
    return (gradient - Mean(gradient, axes, true) - normalized * Mean(gradient * normalized, axes, true)) *
           inverse_deviation;
  }

  Ints axes;
  Term inverse_deviation;
  Term normalized;
};

// Half-precision activations have float32 parameters and statistics.
Term Widened(Term x) { return x.dtype() == DType::kF64 ? x : Cast(x, DType::kF32); }

// Binds the gradients of Scale and Bias, which are broadcast over `shared`, and returns that of `normalized`.
Term BackThroughAffine(LegacyOp& op, Term normalized, const Ints& shared) {
  const Term gradient = Widened(OutGrad(op, "Y@GRAD"));
  const auto total = [&](Term x) { return shared.empty() ? x : Sum(x, shared, true); };
  const Term bias_gradient = total(gradient);
  const DType stored = op.Has("Scale") ? op.In("Scale").dtype() : op.In(op.Has("Bias") ? "Bias" : "Y@GRAD").dtype();
  op.Bind("Bias@GRAD", Cast(Reshape(bias_gradient, Ints{-1}), stored));
  op.Bind("Scale@GRAD", Cast(Reshape(total(gradient * normalized), Ints{-1}), stored));
  return op.Has("Scale") ? gradient * ReshapeLike(Widened(op.In("Scale")), bias_gradient) : gradient;
}

void BindInputGradient(LegacyOp& op, Term gradient) { op.Bind("X@GRAD", Cast(gradient, op.In("Y@GRAD").dtype())); }

int64_t ChannelAxis(LegacyOp& op, Term x) { return op.String("data_layout").ends_with('C') ? x.rank() - 1 : 1; }

void ConvertBatchNormGrad(LegacyOp& op) {
  const Term x = Widened(op.In("X"));
  const int64_t channel_axis = ChannelAxis(op, x);
  const Ints shared = Iota(x.rank()).Without(channel_axis);
  const bool is_test = op.Bool("is_test");
  if (op.Bool("use_global_stats") || is_test) {
    const auto running = [&](const std::string& slot) {
      return AlongAxis(op.In(op.Has(slot) ? slot : slot + "Out"), x, channel_axis);
    };
    const Term inverse_deviation = (running("Variance") + op.Real("epsilon")).Op("rsqrt");
    BindInputGradient(op, BackThroughAffine(op, (x - running("Mean")) * inverse_deviation, shared) * inverse_deviation);
    return;
  }
  const Normalization norm(x, shared, op.Real("epsilon"));
  const Term gradient = norm.InputGradient(BackThroughAffine(op, norm.normalized, shared));
  // Paddle passes a batch of one element through as it is.
  const Term is_single = Equal(x.Op("numel"), SizeOf(x, channel_axis));
  BindInputGradient(op, Where(is_single, Widened(op.In("Y@GRAD")), gradient));
}

void ConvertLayerNormGrad(LegacyOp& op) {
  const Term x = Widened(op.In("X"));
  const int64_t first = WrapIndex(op.Int("begin_norm_axis"), x.rank());
  const Normalization norm(x, Iota(x.rank()).Slice(first), op.Real("epsilon"));
  BindInputGradient(op, norm.InputGradient(BackThroughAffine(op, norm.normalized, Iota(first))));
}

void ConvertInstanceNormGrad(LegacyOp& op) {
  const Term x = Widened(op.In("X"));
  const Normalization norm(x, Iota(x.rank()).Slice(2), op.Real("epsilon"));
  BindInputGradient(op, norm.InputGradient(BackThroughAffine(op, norm.normalized, Iota(x.rank()).Without(1))));
}

void ConvertGroupNormGrad(LegacyOp& op) {
  if (!op.Has("X")) Unsupported("this release's group_norm_grad is not given X");
  const Term x = Widened(op.In("X"));
  const int64_t axis = ChannelAxis(op, x);
  const auto grouped = [&](Term image) {
    Terms sizes;
    for (int64_t i = 0; i < x.rank(); ++i) sizes.push_back(SizeOf(x, i));
    const Term groups = Scalar(op.builder(), op.Int("groups"), DType::kI64);
    sizes[axis] = Binary("floor_divide", sizes[axis], groups);
    return Reshape(image, Terms(sizes.Inserted(axis, groups)));
  };
  const Normalization norm(grouped(x), Iota(x.rank() + 1).Without(axis).Slice(1), op.Real("epsilon"));
  const Term gradient = BackThroughAffine(op, ReshapeLike(norm.normalized, x), Iota(x.rank()).Without(axis));
  BindInputGradient(op, ReshapeLike(norm.InputGradient(grouped(gradient)), x));
}

// The "gradients" of the running sums are this batch's own sums, for a parameter server to add.
void ConvertDataNormGrad(LegacyOp& op) {
  for (const char* sums : {"BatchSize", "BatchSum", "BatchSquareSum"}) op.Keep(sums);
  const Term x = op.In("X");
  const Term rows = FullLike(op.In("Means"), 0) + LengthOf(x, 0);
  op.Bind("X@GRAD", OutGrad(op, "Y@GRAD") * op.In("Scales"));
  op.Bind("BatchSize@GRAD", rows);
  op.Bind("BatchSum@GRAD", Sum(x, {0}));
  op.Bind("BatchSquareSum@GRAD", Sum(Square(x - op.In("Means")), {0}) + rows * op.Real("epsilon"));
}

const ConverterTable kConverters = {
    {"matmul_v2_grad", ConvertMatMulV2Grad},
    {"matmul_grad", ConvertMatMulGrad},
    {"mul_grad", ConvertMulGrad},
    {"dot_grad", ConvertDotGrad},
    {"mean_grad", ConvertMeanGrad},
    {"reduce_grad", ConvertReduceGrad},
    {"squared_l2_norm_grad", ConvertSquaredL2NormGrad},
    {"softmax_grad", ConvertSoftmaxGrad},
    {"log_softmax_grad", ConvertLogSoftmaxGrad},
    {"batch_norm_grad", ConvertBatchNormGrad},
    {"layer_norm_grad", ConvertLayerNormGrad},
    {"instance_norm_grad", ConvertInstanceNormGrad},
    {"group_norm_grad", ConvertGroupNormGrad},
    {"data_norm_grad", ConvertDataNormGrad},
};

}  // namespace
}  // namespace pirlift
