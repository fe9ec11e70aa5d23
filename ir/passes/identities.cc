#include "ir/passes/identities.h"

#include <algorithm>

#include "ir/ops/terms.h"

namespace pirlift {
namespace {

const Operation* ProducerOf(Term value, std::string_view name) {
  const Operation* op = value.value()->producer();
  return op != nullptr && op->Is(name) ? op : nullptr;
}

bool IsLiteral(const Attribute& attribute, double value) {
  return attribute.defined() && attribute.AsComplex() == Complex128(value);
}

class Rewriter {
 public:
  Rewriter(Program& program, Operation& op) : op_(op), builder_(program, op) {}

  // What the op's first result can be replaced by, if anything.
  Term Rewrite() {
    if (op_.Is("assign")) return In(op_, "x");
    if (op_.Is("scale") && IsLiteral(op_.attr("scale"), 1) && IsLiteral(op_.attr("bias"), 0)) return In(op_, "x");
    if (OnlyObserves()) return In(op_, "x");
    if (op_.Is("transpose")) return MergedTranspose();
    if (op_.Is("matmul")) return In(op_, "y").rank() == 1 ? MatrixForVector() : MergedLayers();
    if (!op_.Is("add") && !op_.Is("multiply")) return {};
    const auto rewrite = op_.Is("add") ? &Rewriter::FactoredGate : &Rewriter::Swish;
    const Term rewritten = (this->*rewrite)(In(op_, "x"), In(op_, "y"));
    return rewritten ? rewritten : (this->*rewrite)(In(op_, "y"), In(op_, "x"));
  }

 private:
  Term In(const Operation& op, std::string_view param) { return builder_.Wrap(op.operand(param)); }

  // A quantization that was only there to record a range, and whose record nobody reads.
  bool OnlyObserves() const {
    if (!op_.Is("quantize_linear") && !op_.Is("dequantize_linear")) return false;
    const auto unread = [&](const Value* result) { return result == op_.result() || result->users().empty(); };
    const auto& results = op_.results();
    return op_.attr("only_observer").AsBool() && std::all_of(results.begin(), results.end(), unread);
  }

  Term MergedTranspose() {
    const Operation* inner = ProducerOf(In(op_, "x"), "transpose");
    if (inner == nullptr || !op_.result()->type().lod.empty()) return {};
    const Ints first = inner->attr("perm").AsInts();
    Ints merged;
    for (int64_t axis : op_.attr("perm").AsInts()) merged.push_back(WrapIndex(first[axis], first.count()));
    return Transpose(In(*inner, "x"), merged);
  }

  // So that devices need only know matrices.
  Term MatrixForVector() {
    const Term x = In(op_, "x");
    if (x.rank() < 2 || !x.type().lod.empty()) return {};
    return Squeeze(MatMul(x, Unsqueeze(In(op_, "y"), {1}), op_.attr("transpose_x").AsBool()), {-1});
  }

  // The constant matrix that `op` multiplies by, if it is a product with nothing transposed.
  const Tensor* LayerWeight(const Operation* op) const {
    if (op == nullptr || op->attr("transpose_x").AsBool() || op->attr("transpose_y").AsBool()) return nullptr;
    const Tensor* weight = builder_.program().ConstantOf(op->operand("y"));
    return weight != nullptr && weight->rank() == 2 && weight->dtype() == DType::kF32 ? weight : nullptr;
  }

  // (x a + bias) b is x (a b) + bias b, where that is less work and a b is quick to fold.
  Term MergedLayers() {
    constexpr int64_t kMostFoldingWork = int64_t{1} << 24;
    const Operation* add = ProducerOf(In(op_, "x"), "add");
    const Term inner = In(add != nullptr ? *add : op_, "x");
    const Tensor* a = LayerWeight(ProducerOf(inner, "matmul"));
    const Tensor* b = LayerWeight(&op_);
    if (a == nullptr || b == nullptr || inner.value()->users().size() > 1 || op_.operand("x")->users().size() > 1)
      return {};
    if (a->dim(0) * b->dim(1) >= a->size() + b->size() || a->size() * b->dim(1) > kMostFoldingWork) return {};
    const Tensor* bias = add == nullptr ? nullptr : builder_.program().ConstantOf(add->operand("y"));
    if (add != nullptr && (bias == nullptr || bias->shape() != Ints{b->dim(0)} || a->dim(1) != b->dim(0))) return {};
    const Operation& first = *inner.value()->producer();
    const Term product = MatMul(In(first, "x"), MatMul(In(first, "y"), In(op_, "y")));
    return add == nullptr ? product : product + MatMul(In(*add, "y"), In(op_, "y"));
  }

  // x + x * gate is x * (gate + 1), which is less work where the gate is the smaller.
  Term FactoredGate(Term x, Term product) {
    const Operation* multiply = ProducerOf(product, "multiply");
    if (multiply == nullptr || product.value()->users().size() != 1 || !IsFloat(x.dtype())) return {};
    const bool first = multiply->operand("x") == x.value();
    if (!first && multiply->operand("y") != x.value()) return {};
    const Term gate = In(*multiply, first ? "y" : "x");
    if (SameShape(gate.type().shape, x.type().shape) || !op_.result()->type().lod.empty()) return {};
    return x * gate.Op("scale", {}, {{"bias", 1.0}});
  }

  Term Swish(Term x, Term gate) {
    const Operation* sigmoid = ProducerOf(gate, "sigmoid");
    return sigmoid != nullptr && sigmoid->operand("x") == x.value() && IsFloat(x.dtype()) ? x.Op("silu") : Term();
  }

  Operation& op_;
  Builder builder_;
};

}  // namespace

void ApplyIdentities(Program& program) {
  program.body().Walk([&](Operation& op) {
    const Term replacement = Rewriter(program, op).Rewrite();
    if (!replacement) return;
    op.result()->ReplaceUsesWith(replacement.value());
    op.Erase();
  });
}

}  // namespace pirlift
