#include <limits>

#include "ir/ops/terms.h"
#include "kernels/cpu/ops/additive_scores.h"
#include "kernels/cpu/passes/passes.h"

namespace pirlift::cpu {
namespace {

// Its operands are keys [N, T, H], their powers, queries [N, 1, H], their powers, and weights [H, 1].
class AdditiveScores final : public FusedKernel {
 public:
  void Infer(RuleContext& c) const override {
    const Shape& keys = c.In("x", 0).shape;
    c.RequireEqual(keys.Replaced(1, 1), c.In("x", 2).shape, "the sizes of a key and its query");
    c.Set("out", DType::kF32, keys.Replaced(2, 1));
  }

  void Run(KernelContext& k) const override {
    const int64_t length = k.In("x").dim(1);
    const int64_t width = k.In("x").dim(2);
    std::array<const float*, 5> x;
    for (int64_t i = 0; i < std::ssize(x); ++i) x[i] = k.Read<float>("x", i);
    auto* scores = k.Write<float>("out");
    k.ParallelFor(Product(k.OutShape("out")), width / 4, [&](int64_t begin, int64_t end) {
      for (int64_t count = 0; begin < end; begin += count) {
        const int64_t query = begin / length * width;
        count = std::min(end - begin, length - begin % length);
        ScoreKeys({x[0] + begin * width, x[1] + begin * width}, {x[2] + query, x[3] + query}, x[4], count, width,
                  scores + begin);
      }
    });
  }

  double Flops(const RuleContext& operands, const Type& /*result*/) const override {
    return 4.0 * static_cast<double>(operands.In("x").size().value());
  }

  std::string ToString() const override { return "additive scores"; }
};

// The scores' error is small beside 1, but not always beside themselves. To a softmax, that is all that matters.
bool EndsInSoftmax(const Value* value) {
  const Operation* user = OnlyUser(value);
  for (int hops = 0; hops < 4 && user != nullptr; ++hops, user = OnlyUser(user->result())) {
    if (user->Is("softmax")) return true;
    if (!user->schema().Has(Trait::kView) && !user->Is("transpose") && !user->Is("add")) break;
  }
  return false;
}

// Powers must not overflow. Beside a query this small, a key of 40 already makes tanh 1, as any larger one would.
constexpr double kLargestQuery = 30;
constexpr double kLargestKey = 40;

Value* KeyPowers(Term keys) { return (keys.Op("clip", {-kLargestKey, kLargestKey}) * 2).Op("exp").value(); }

Value* QueryPowers(Term query) {
  return Where(query.Op("abs") < kLargestQuery, (query * 2).Op("exp"), std::numeric_limits<double>::quiet_NaN())
      .value();
}

void Fuse(Program& program, Operation& product) {
  Value* weights = product.operand("y");
  const Operation* tanh = ProducerNamed(product.operand("x"), "tanh");
  const Operation* add = tanh == nullptr ? nullptr : ProducerNamed(tanh->operand("x"), "add");
  if (add == nullptr || OnlyUser(tanh->result()) == nullptr || OnlyUser(add->result()) == nullptr) return;
  if (product.attr("transpose_x").AsBool() || product.attr("transpose_y").AsBool()) return;
  const Type& sum = add->result()->type();
  if (sum.rank() != 3 || !sum.lod.empty() || !SameShape(weights->type().shape, {sum.dim(2), 1})) return;
  for (Value* keys : add->operands()) {
    Value* query = OtherOperand(*add, keys);
    if (IsF32(keys) && IsF32(query) && IsF32(weights) && SameShape(keys->type().shape, sum.shape) &&
        SameShape(query->type().shape, sum.shape.Replaced(1, 1)) && EndsInSoftmax(product.result())) {
      Builder builder(program, product);
      const Values operands = {keys, KeyPowers(builder.Wrap(keys)), query, QueryPowers(builder.Wrap(query)), weights};
      return ReplaceByFused(program, product.result(), std::make_shared<AdditiveScores>(), operands,
                            product.location());
    }
  }
}

}  // namespace

void FuseAdditiveScores(Program& program) {
  program.body().Walk([&](Operation& op) {
    if (op.Is("matmul")) Fuse(program, op);
  });
}

}  // namespace pirlift::cpu
