#pragma once

#include <utility>
#include <vector>

#include "kernels/executor/kernel.h"

namespace pirlift::cpu {

// A tensor with its axes reordered and some of them fixed at an index, read where it lies.
struct StridedView {
  Ints axes;                                       // of the tensor, in the view's order
  std::vector<std::pair<int64_t, int64_t>> picks;  // an axis and its index
};

// `factor` times the matrix product of two views, whose leading axes broadcast. In each view the tensor's last axis is
// one of the last two. The result is stored with its axes in `order`, which keeps the last one last.
class BatchedProduct final : public FusedKernel {
 public:
  BatchedProduct(StridedView left, StridedView right, float factor, Ints order)
      : views_{std::move(left), std::move(right)}, factor_(factor), order_(std::move(order)) {}

  void Infer(RuleContext& c) const override;
  void Run(KernelContext& k) const override;
  double Flops(const RuleContext& operands, const Type& result) const override;
  std::string ToString() const override { return "matmul"; }

 private:
  struct Layout;
  Layout Plan(KernelContext& k) const;

  StridedView views_[2];
  float factor_;
  Ints order_;
};

}  // namespace pirlift::cpu
