#include "ir/ops/diagonal.h"

#include "ir/ops/support/movement.h"
#include "ir/ops/terms.h"

namespace pirlift {
namespace {

// The side of the smallest square with a diagonal of that length at the op's offset.
Dim SideFor(const RuleContext& c, Dim length) { return length + Max(c.Int("offset"), -Dim(c.Int("offset"))); }

void InferDiag(RuleContext& c) {
  const Type& x = c.InOfRank("x", 0, 2);
  c.Set("out", x.dtype,
        x.rank() == 2 ? Diagonal(x.shape, c.Int("offset"), 0, 1).shape : Shape(2, SideFor(c, x.size())));
}

void InferDiagEmbed(RuleContext& c) {
  const Type& input = c.InOfRank("input", 1, kMaxRank);
  Ints axes = DistinctAxes({c.Int("dim1"), c.Int("dim2")}, input.rank() + 1);
  std::ranges::sort(axes);
  const Dim side = SideFor(c, input.dim(-1));
  c.Set("out", input.dtype, input.shape.Without(-1).Inserted(axes[0], side).Inserted(axes[1], side));
}

void InferDiagonal(RuleContext& c) {
  const Type& x = c.In("x");
  c.Set("out", x.dtype, Diagonal(x.shape, c.Int("offset"), c.Int("axis1"), c.Int("axis2")).shape);
}

// Paddle's `diagonal` has no kernel for 16-bit floats.
void ExpandTrace(Expansion& e) {
  const DType dtype = e.In("x").dtype();
  const Term x = Cast(e.In("x"), IsFloat(dtype) && SizeOf(dtype) == 2 ? DType::kF32 : dtype);
  e.Set("out", Cast(Sum(x.Op("diagonal", {e.Int("offset"), e.Int("axis1"), e.Int("axis2")}), {-1}), dtype));
}

void InferLikeMatrices(RuleContext& c) { c.SetLike("out", c.InOfRank("x", 2, kMaxRank)); }

void InferFillDiagonalTensor(RuleContext& c) {
  const Diagonal diagonal(c.In("x").shape, c.Int("offset"), c.Int("dim1"), c.Int("dim2"));
  c.RequireSameDType("x", "y");
  c.RequireEqual(c.In("y").size(), Product(diagonal.shape), "the counts of elements in y and on the diagonal");
  c.SetLike("out", c.In("x"));
}

const RuleTable kRules = {
    {"diag", InferDiag},
    {"diag_embed", InferDiagEmbed},
    {"diagonal", InferDiagonal},
    {"fill_diagonal", InferLikeMatrices},
    {"fill_diagonal_tensor", InferFillDiagonalTensor},
    {"triangle", InferLikeMatrices},
};
const ExpansionTable kExpansions = {{"trace", ExpandTrace}};

}  // namespace

Diagonal::Diagonal(const Shape& tensor, int64_t offset, int64_t first_axis, int64_t second_axis) : offset(offset) {
  const Ints axes = DistinctAxes({first_axis, second_axis}, tensor.count());
  row_axis = axes[0];
  column_axis = axes[1];
  shape = tensor.Without(std::ranges::max(axes)).Without(std::ranges::min(axes));
  shape.push_back(Max(Min(tensor[row_axis] + Min(offset, 0), tensor[column_axis] - Max(offset, 0)), 0));
}

}  // namespace pirlift
