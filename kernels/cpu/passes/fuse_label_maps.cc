#include "ir/core/budget.h"
#include "kernels/cpu/ops/resize.h"
#include "kernels/cpu/passes/passes.h"

namespace pirlift::cpu {
namespace {

// An op's rule, asked about the operands of the fused op that has taken its place.
class WithFusedOperands final : public RuleContext {
 public:
  WithFusedOperands(const Operation& op, KernelContext& k) : RuleContext(op, nullptr), k_(k) {
    for (const Argument& argument : op.args()) starts_.push_back(starts_.back() + argument.values.count());
  }

 private:
  const Type& OperandType(int param, int64_t index) const override {
    return k_.shapes().In("x", starts_[param] + index);
  }
  const Tensor* Data(int param, int64_t index) const override { return &k_.In("x", starts_[param] + index); }

  KernelContext& k_;
  Ints starts_ = {0};
};

// The best class of each pixel of a resized image, which never exists as a whole.
class LabelMap final : public FusedKernel {
 public:
  LabelMap(const Operation& resize, const Type& labels)
      : resize_(CopyOutOfProgram(resize, holder_)), dtype_(labels.dtype), rank_(labels.rank()) {}

  void Infer(RuleContext& c) const override { c.Set("out", dtype_, c.FreshShape(rank_)); }

  void Run(KernelContext& k) const override {
    const Tensor& x = k.In("x");
    WithFusedOperands resize(resize_, k);
    const Ints sizes = ToSizes(resize.Infer()[0][0].shape);
    Budget::RequireRoom(std::max(std::ranges::max(sizes), Product(sizes.Slice(0, 3))));
    k.Resize("out", sizes.Replaced(3, 1).Slice(0, rank_));
    auto* labels = k.Write<int64_t>("out");
    if (Product(sizes) == 0) return;
    Require(x.size() > 0, "an empty image cannot be resized");
    ResizeRows(k, x, ResizeTapsOf(resize), nullptr, [&](int64_t row, const float* pixels) {
      ArgMaxRows(pixels, labels + row * sizes[2], sizes[2], sizes[3]);
    });
  }

  std::string ToString() const override { return "bilinear_interp argmax"; }

 private:
  Block holder_;
  const Operation& resize_;
  DType dtype_;
  int64_t rank_;
};

void Fuse(Program& program, Operation& argmax) {
  Value* scores = argmax.operand("x");
  const Operation* resize = OnlyUser(scores) == nullptr ? nullptr : ProducerNamed(scores, "bilinear_interp");
  if (resize == nullptr || !IsF32(scores) || scores->type().rank() != 4 || ChannelAxisOf(*resize) == 1) return;
  if (resize->attr("interp_method").AsString() != "bilinear" || !scores->type().lod.empty()) return;
  if (!ProvablyAtMost(1, scores->type().dim(3)) || argmax.attr("flatten").AsBool()) return;
  if (!argmax.attr("axis").defined() || WrapIndex(argmax.attr("axis").AsInt(), 4) != 3) return;
  ReplaceByFused(program, argmax.result(), std::make_shared<LabelMap>(*resize, argmax.result()->type()),
                 resize->operands(), resize->location());
}

}  // namespace

void FuseLabelMaps(Program& program) {
  program.body().Walk([&](Operation& op) {
    if (op.Is("argmax")) Fuse(program, op);
  });
}

}  // namespace pirlift::cpu
