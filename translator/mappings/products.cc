#include "ir/ops/products.h"

#include "ir/ops/support/formulas.h"
#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

void ConvertMatMul(LegacyOp& op) {
  Term x = op.In("X");
  Term y = op.In("Y");
  const bool transpose_x = op.Bool("transpose_X");
  const bool transpose_y = op.Bool("transpose_Y");
  // Unlike matmul_v2, this op transposes vectors too.
  if (transpose_x && x.rank() == 1 && !x.dim(0).Is(1)) x = Unsqueeze(x, {0});
  if (transpose_y && y.rank() == 1 && !y.dim(0).Is(1)) y = Unsqueeze(y, {1});
  const Term product = MatMul(x, y, transpose_x, transpose_y);
  const double alpha = op.Real("alpha");
  op.Bind("Out", alpha == 1 ? product : product.Op("scale", {alpha}));
}

void ConvertMul(LegacyOp& op) {
  const Term y = op.In("Y");
  const int64_t x_split = op.Int("x_num_col_dims");
  const int64_t y_split = op.Int("y_num_col_dims");
  Require(x_split > 0 && y_split > 0, "x_num_col_dims and y_num_col_dims must be positive");
  Term matrix = FlattenFrom(y, y_split);
  if (y_split > 1) matrix = Flatten(matrix, 0, y_split - 1);
  Term out = MatMul(FlattenFrom(op.In("X"), x_split), matrix);
  if (y.rank() > y_split + 1) {
    out = Reshape(out, Concat({Slice(ShapeOf(out), 0, 0, x_split), Slice(ShapeOf(y), 0, y_split, y.rank())}, 0));
  }
  op.Bind("Out", out);
}

// Before 0-D tensors, the summed axis stayed as a 1.
void ConvertDot(LegacyOp& op) {
  const Term out = op.Emit(op.Draft())["out"];
  const VarDesc* declared = op.Declared("Out");
  const bool keeps_axis = op.SavedBefore(2, 4) || (declared != nullptr && declared->shape.size() == 2);
  if (out.rank() == 1 && keeps_axis && !op.SavedSince(2, 5)) op.Bind("Out", Unsqueeze(out, {1}));
}

// The mean over the image of each product of a channel of X and a channel of Y.
void ConvertFsp(LegacyOp& op) {
  const Term x = FlattenFrom(op.In("X"), 2);
  op.Bind("Out", MatMul(x, FlattenFrom(op.In("Y"), 2), false, true) / LengthOf(x, 2));
}

// Correlates each row of X, taken as a circle, with the same row of Y, centred.
void ConvertConvShift(LegacyOp& op) {
  const Term x = op.In("X");
  const Term y = op.In("Y");
  Require(x.rank() == 2 && y.rank() == 2, "X and Y must be matrices");
  const Term width = SizeOf(x, 1);
  const Term taps = SizeOf(y, 1);
  const Term shifts = Arange(taps) - Binary("floor_divide", taps - 1, 2);
  const Term columns = Binary("remainder", Unsqueeze(Arange(width), {1}) + shifts, width);
  const Term windows = Reshape(x.Op("index_select", {Flatten(columns, 0, 1), 1}), Terms{SizeOf(x, 0), width, taps});
  op.Bind("Out", Flatten(MatMul(windows, Unsqueeze(y, {2})), 1, 2));
}

void ConvertCosSim(LegacyOp& op) {
  const Term x = FlattenFrom(op.In("X"), 1);
  const Term y = FlattenFrom(op.In("Y"), 1);
  const Term x_norm = Sqrt(Sum(x * x, {1}, true));
  const Term y_norm = Sqrt(Sum(y * y, {1}, true));
  op.Bind("Out", WithLodOf(Sum(x * y, {1}, true) / (x_norm * y_norm), op.In("X")));
  op.Bind("XNorm", x_norm);
  op.Bind("YNorm", y_norm);
}

const ConverterTable kConverters = {
    {"matmul", ConvertMatMul},        {"mul", ConvertMul},       {"dot", ConvertDot}, {"fsp", ConvertFsp},
    {"conv_shift", ConvertConvShift}, {"cos_sim", ConvertCosSim}};

}  // namespace
}  // namespace pirlift
