#include "ir/ops/products.h"

#include "ir/ops/support/formulas.h"

namespace pirlift {
namespace {

constexpr int64_t kFirstAxisOfSizeThree = 9;

void InferMatMul(RuleContext& c) {
  const MatMulGeometry geometry(c);
  c.RequireSameDType("x", "y");
  Shape shape = geometry.batch;
  if (c.In("x").rank() > 1) shape.push_back(geometry.m);
  if (c.In("y").rank() > 1) shape.push_back(geometry.n);
  c.Set("out", c.In("x").dtype, shape);
}

Shape EqualShapeOfXAndY(RuleContext& c) {
  c.RequireSameDType("x", "y");
  return c.RequireEqual(c.In("x").shape, c.In("y").shape, "the shapes of x and y");
}

void InferDot(RuleContext& c) {
  const DType dtype = c.InOfRank("x", 1, 2).dtype;
  c.Set("out", dtype, EqualShapeOfXAndY(c).Without(-1));
}

void InferCross(RuleContext& c) {
  const Shape shape = EqualShapeOfXAndY(c);
  if (c.Int("axis") != kFirstAxisOfSizeThree || IsStatic(c.In("x").shape)) {
    c.RequireEqual(shape[CrossAxis(c)], 3, "the length of the vectors and 3");
  }
  c.Set("out", c.In("x").dtype, shape);
}

void InferKron(RuleContext& c) {
  c.RequireSameDType("x", "y");
  const Shape& x = c.In("x").shape;
  const Shape& y = c.In("y").shape;
  Shape shape = x.size() > y.size() ? x : y;
  for (int64_t i = -std::min(x.count(), y.count()); i < 0; ++i) shape[i] = x[i] * y[i];
  c.Set("out", c.In("x").dtype, shape);
}

const RuleTable kRules = {{"matmul", InferMatMul}, {"dot", InferDot}, {"cross", InferCross}, {"kron", InferKron}};

void ExpandBmm(Expansion& e) { e.Set("out", MatMul(OperandOfRank(e, "x", 3), OperandOfRank(e, "y", 3))); }
void ExpandMv(Expansion& e) { e.Set("out", MatMul(OperandOfRank(e, "x", 2), OperandOfRank(e, "vec", 1))); }

void ExpandFc(Expansion& e) {
  constexpr int64_t kPadding = 4;
  Term weight = OperandOfRank(e, "w", 2);
  if (e.Bool("padding_weights")) weight = Slice(Slice(weight, 0, 0, -kPadding), 1, 0, -kPadding);
  Term out = MatMul(FlattenFrom(e.In("input"), e.Int("in_num_col_dims")), weight);
  if (const Term bias = e.In("bias")) out = out + FlattenFrom(bias, 0);
  const std::string& activation = e.String("activation_type");
  if (!activation.empty() && activation != "relu") Unsupported("fc has no activation ", Quoted(activation));
  e.Set("out", activation.empty() ? out : out.Op("relu"));
}

void ExpandAddmm(Expansion& e) {
  const Term product = MatMul(OperandOfRank(e, "x", 2), OperandOfRank(e, "y", 2));
  e.Set("out", product * e.Real("alpha") + e.In("input") * e.Real("beta"));
}

// Contracts the longest inner dim first, which keeps the intermediate products small.
void ExpandMultiDot(Expansion& e) {
  Terms chain = e.Ins("x");
  Require(chain.size() >= 2, "multi_dot needs at least two operands");
  for (int64_t i = 0; i < chain.count(); ++i) {
    const bool at_end = i == 0 || i == chain.count() - 1;
    Require(chain[i].rank() == 2 || (at_end && chain[i].rank() == 1), "operand ", i, " is not a matrix");
  }
  while (chain.size() > 1) {
    int64_t right = 1;
    for (int64_t i = 2; i < chain.count(); ++i) {
      if (ProvablyAtMost(chain[right].dim(0) + 1, chain[i].dim(0))) right = i;
    }
    chain = chain.Replaced(right - 1, MatMul(chain[right - 1], chain[right])).Without(right);
  }
  e.Set("out", chain[0]);
}

// out[b,o] = sum over i and j of x[b,i] weight[o,i,j] y[b,j].
void ExpandBilinear(Expansion& e) {
  const Term x = OperandOfRank(e, "x", 2);
  const Term weight = OperandOfRank(e, "weight", 3);
  const Term flat = MatMul(x, Flatten(Transpose(weight, {1, 0, 2}), 1, 2));
  const Term left = Reshape(flat, Terms{SizeOf(x, 0), SizeOf(weight, 0), SizeOf(weight, 2)});
  const Term out = Flatten(MatMul(left, Unsqueeze(OperandOfRank(e, "y", 2), {2})), 1, 2);
  e.Set("out", e.Has("bias") ? out + e.In("bias") : out);
}

const ExpansionTable kExpansions = {{"bmm", ExpandBmm},
                                    {"mv", ExpandMv},
                                    {"fc", ExpandFc},
                                    {"addmm", ExpandAddmm},
                                    {"multi_dot", ExpandMultiDot},
                                    {"bilinear", ExpandBilinear}};

}  // namespace

MatMulGeometry::MatMulGeometry(RuleContext& c) {
  const Type& x = c.InOfRank("x", 1, kMaxRank);
  const Type& y = c.InOfRank("y", 1, kMaxRank);
  transpose_x = x.rank() > 1 && c.Bool("transpose_x");
  transpose_y = y.rank() > 1 && c.Bool("transpose_y");
  k = c.RequireEqual(x.dim(transpose_x ? -2 : -1), y.dim(transpose_y || y.rank() == 1 ? -1 : -2),
                     "the inner dims of x and y");
  if (x.rank() > 1) m = x.dim(transpose_x ? -1 : -2);
  if (y.rank() > 1) n = y.dim(transpose_y ? -2 : -1);
  batch = c.Broadcast(x.shape.Slice(0, -2), y.shape.Slice(0, -2), "the batch dims of x and y");
}

int64_t CrossAxis(const RuleContext& c) {
  const Type& x = c.In("x");
  if (c.Int("axis") != kFirstAxisOfSizeThree) return c.Axis("axis", x.rank());
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (x.dim(axis).Is(3)) return axis;
  }
  Fail("x has no axis of size 3");
}

Term FlattenFrom(Term x, int64_t first) {
  Require(first >= 0 && first < x.rank(), x.type(), " cannot be split into a matrix at axis ", first);
  return first == x.rank() - 1 ? x : Flatten(x, first, x.rank() - 1);
}

}  // namespace pirlift
