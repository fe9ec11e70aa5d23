#include "ir/ops/sequence.h"

namespace pirlift {

std::array<Dim, 2> PatchGrid(const OpArguments& arguments, Dim height, Dim width) {
  const Ints kernels = arguments.IntList("kernels");
  const Ints strides = arguments.IntList("strides");
  const Ints paddings = arguments.IntList("paddings");
  const auto along = [&](int64_t axis, Dim size) {
    Require(kernels[axis] > 0 && strides[axis] > 0, "kernels and strides must be positive");
    return FloorDiv(size + paddings[axis] + paddings[axis + 2] - kernels[axis], strides[axis]) + 1;
  };
  return {along(0, height), along(1, width)};
}

namespace {

void InferSequencePool(RuleContext& c) {
  const Strings kinds = {"AVERAGE", "SUM", "SQRT", "MAX", "FIRST", "LAST"};
  Require(kinds.Contains(c.String("pooltype")), "pooltype ", Quoted(c.String("pooltype")), " is none of ", kinds);
  const Type& x = c.InOfRank("x", 1, kMaxRank);
  const Shape shape = x.shape.Replaced(0, c.Sequences("x"));
  c.Set("out", x.dtype, shape).lod = x.lod.Slice(0, -1);
  if (c.String("pooltype") == "MAX" && !c.Bool("is_test")) c.Set("max_index", DType::kI32, shape);
}

void InferSequenceExpand(RuleContext& c) {
  const Type& x = c.InOfRank("x", 1, kMaxRank);
  const Type& y = c.InOfRank("y", 1, kMaxRank);
  const int64_t level = c.Int("ref_level") == -1 ? y.lod.count() - 1 : c.Int("ref_level");
  Require(x.lod.size() <= 1, "x can have one LoD level at most");
  Require(c.Int("ref_level") >= -1 && (y.lod.empty() || level < y.lod.count()), "y has no LoD level ", level);
  Dim copies = y.dim(0);
  if (!y.lod.empty()) {
    c.RequireEqual(x.lod.empty() ? x.dim(0) : x.lod[0], y.lod[level], "the counts of sequences in x and y");
    if (level + 1 < y.lod.count()) copies = y.lod[level + 1];
  }
  Type& out = c.Set("out", x.dtype, x.shape.Replaced(0, x.lod.empty() ? copies : c.Fresh()));
  if (!x.lod.empty()) out.lod = {copies};
}

void InferSequenceConv(RuleContext& c) {
  const Type& x = c.InOfRank("x", 2);
  const Type& filter = c.InOfRank("filter", 2);
  const Dim start = c.Int("context_start");
  const Dim length = c.Int("context_length");
  Require(c.Int("context_stride") == 1 && length.value() > 0, "context_stride must be 1, and context_length positive");
  c.RequireEqual(filter.dim(0), length * x.dim(1), "the rows of filter and the size of a context");
  if (c.Bool("padding_trainable")) {
    c.RequireEqual(c.In("padding_data").shape, {Max(-start, 0) + Max(start + length - 1, 0), x.dim(1)},
                   "the shape of padding_data and the one it needs");
  }
  c.Set("out", x.dtype, {x.dim(0), filter.dim(1)});
}

void InferSequenceSoftmax(RuleContext& c) {
  const Type& x = c.InOfRank("x", 1, kMaxRank);
  c.RequireEqual(x.size(), x.dim(0), "the size and the rows of x");
  c.SetLike("out", x);
}

void InferSequenceMask(RuleContext& c) {
  const Dim given = c.DimOf("max_len");
  c.Set("y", c.DataType("out_dtype"), c.In("x").shape + Shape{ProvablyAtMost(0, given) ? given : c.Fresh()});
}

void InferRowConv(RuleContext& c) {
  const Type& x = c.InOfRank("x", 2, 3);
  c.RequireEqual(x.dim(-1), c.InOfRank("filter", 2).dim(1), "the columns of x and filter");
  c.SetLike("out", x);
}

void InferAddPositionEncoding(RuleContext& c) {
  const Type& x = c.InOfRank("x", 2, 3);
  c.RequireDivisible(x.dim(-1), 2, "the width of x");
  c.SetLike("out", x);
}

void InferIm2Sequence(RuleContext& c) {
  const Type& x = c.InOfRank("x", 4);
  const auto [rows, columns] = PatchGrid(c, x.dim(2), x.dim(3));
  // Paddle reads the images' real sizes only where there are several.
  const bool cropped = c.Has("y") && !x.dim(0).Is(1);
  if (!cropped) c.RequireAtMost(1, Min(rows, columns), "the padded image must hold a patch");
  const Ints kernels = c.IntList("kernels");
  c.Set("out", x.dtype, {cropped ? c.Fresh() : x.dim(0) * rows * columns, x.dim(1) * kernels[0] * kernels[1]}).lod = {
      x.dim(0)};
}

void InferMatchMatrixTensor(RuleContext& c) {
  const Type& x = c.InOfRank("x", 2);
  const Type& y = c.InOfRank("y", 2);
  c.RequireEqual(c.In("w").shape, {x.dim(1), c.Int("dim_t"), y.dim(1)}, "the shape of w and the one it needs");
  c.Set("out", x.dtype, {c.Fresh(), 1}).lod = {
      c.RequireEqual(c.Sequences("x"), c.Sequences("y"), "the counts of sequences")};
  c.Set("tmp", x.dtype, {x.dim(0) * c.Int("dim_t") * y.dim(1), 1});
}

void InferSequenceSlice(RuleContext& c) {
  const Type& x = c.InOfRank("x", 1, kMaxRank);
  const Dim count = c.RequireEqual(c.Sequences("x"), c.In("offset").size(), "the counts of sequences and offsets");
  c.RequireEqual(count, c.In("length").size(), "the counts of sequences and lengths");
  c.Set("out", x.dtype, x.shape.Replaced(0, c.FreshAtMost(x.dim(0)))).lod = {count};
}

void InferSequenceErase(RuleContext& c) {
  const Type& x = c.InOfRank("x", 1, 2);
  c.RequireEqual(x.size(), x.dim(0), "the size and the rows of x");
  c.Set("out", x.dtype, {c.FreshAtMost(x.dim(0)), 1}).lod = x.lod;
}

void InferSequenceReshape(RuleContext& c) {
  const Type& x = c.InOfRank("x", 2);
  Require(c.Int("new_dim") > 0, "new_dim must be positive");
  c.RequireDivisible(x.size(), c.Int("new_dim"), "the size of x");
  c.Set("out", x.dtype, {FloorDiv(x.size(), c.Int("new_dim")), c.Int("new_dim")}).lod = x.lod;
}

const RuleTable kRules = {
    {"add_position_encoding", InferAddPositionEncoding},
    {"im2sequence", InferIm2Sequence},
    {"legacy.sequence_erase", InferSequenceErase},
    {"legacy.sequence_reshape", InferSequenceReshape},
    {"legacy.sequence_slice", InferSequenceSlice},
    {"match_matrix_tensor", InferMatchMatrixTensor},
    {"row_conv", InferRowConv},
    {"sequence_conv", InferSequenceConv},
    {"sequence_expand", InferSequenceExpand},
    {"sequence_mask", InferSequenceMask},
    {"sequence_pool", InferSequencePool},
    {"sequence_softmax", InferSequenceSoftmax},
};

}  // namespace
}  // namespace pirlift
