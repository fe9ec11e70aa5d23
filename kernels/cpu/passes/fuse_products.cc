#include "kernels/cpu/ops/batched_product.h"
#include "kernels/cpu/passes/passes.h"

namespace pirlift::cpu {
namespace {

// The factor of a `scale` op that adds nothing.
std::optional<double> FactorOf(const Operation* op) {
  if (op == nullptr || !op->Is("scale") || !op->attr("scale").defined() || op->attr("bias").AsReal() != 0)
    return std::nullopt;
  return op->attr("scale").AsReal();
}

// Follows one operand of a product back to the tensor that it is a view of.
struct ViewedOperand {
  ViewedOperand(Value* operand, bool transposed) : tensor(operand), view{Iota(operand->type().rank())} {
    if (transposed) std::swap(view.axes[-1], view.axes[-2]);
    while (tensor->producer() != nullptr && Absorb(*tensor->producer())) tensor = tensor->producer()->operands()[0];
  }

  bool Absorb(const Operation& op) {
    if (const std::optional<double> scale = FactorOf(&op)) {
      factor *= *scale;
      return true;
    }
    if (op.Is("transpose")) return Renumber(op.attr("perm").AsInts(), tensor->type().rank());
    if (!op.Is("slice") || op.operands().size() != 1 || !op.operand("input")->type().is_tensor()) return false;
    // Only a slice that picks one index of one axis, and drops that axis.
    const Type& input = op.operand("input")->type();
    const Ints axes = op.attr("axes").AsInts();
    if (axes.size() != 1 || op.attr("decrease_axis").AsInts() != axes || input.rank() != tensor->type().rank() + 1)
      return false;
    const int64_t index = op.attr("starts").AsInt();
    if (index < 0 || !ProvablyAtMost(index + 1, input.dim(axes[0]))) return false;
    if (!Renumber(Iota(input.rank()).Without(axes[0]), input.rank())) return false;
    view.picks.emplace_back(axes[0], index);
    return true;
  }

  // Axis i of `tensor` is axis `sources[i]` of the operand before it.
  bool Renumber(const Ints& sources, int64_t rank) {
    StridedView next = view;
    for (int64_t& axis : next.axes) axis = WrapIndex(sources[axis], rank);
    for (auto& [axis, index] : next.picks) axis = WrapIndex(sources[axis], rank);
    if (!next.axes.Slice(-2).Contains(rank - 1)) return false;
    view = std::move(next);
    return true;
  }

  Value* tensor;
  StridedView view;
  double factor = 1;
};

void Fuse(Program& program, Operation& op) {
  const ViewedOperand left(op.operand("x"), op.attr("transpose_x").AsBool());
  const ViewedOperand right(op.operand("y"), op.attr("transpose_y").AsBool());
  double factor = left.factor * right.factor;
  Value* last = op.result();
  if (const std::optional<double> scale = FactorOf(OnlyUser(last))) {
    factor *= *scale;
    last = OnlyUser(last)->result();
  }
  Ints order = Iota(last->type().rank());
  if (const Operation* next = OnlyUser(last);
      next != nullptr && next->Is("transpose") && next->attr("perm").AsInts().back() == order.back()) {
    order = next->attr("perm").AsInts();
    last = next->result();
  }
  ReplaceByFused(program, last, std::make_shared<BatchedProduct>(left.view, right.view, factor, order),
                 {left.tensor, right.tensor}, op.location());
}

}  // namespace

void FuseBatchedProducts(Program& program) {
  std::vector<Operation*> products;
  program.body().Walk([&](Operation& op) {
    if (!op.Is("matmul") || !IsF32(op.operand("x")) || !IsF32(op.operand("y"))) return;
    const int64_t right_rank = op.operand("y")->type().rank();
    const bool weighted =
        program.ConstantOf(op.operand("y")) != nullptr && right_rank == 2 && !op.attr("transpose_x").AsBool();
    if (op.operand("x")->type().rank() >= 2 && right_rank >= 2 && !weighted) products.push_back(&op);
  });
  for (Operation* op : products) Fuse(program, *op);
}

}  // namespace pirlift::cpu
