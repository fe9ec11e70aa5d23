// Building `if` and `while` from legacy blocks, where a variable may have no value yet or change its type.
#pragma once

#include <vector>

#include "ir/ops/terms.h"

namespace pirlift {

// An op whose regions are being filled. It leaves the program again unless it is finished.
class RegionOp {
 public:
  RegionOp(Builder& builder, OpDraft draft) : builder_(builder), op_(&builder.Insert(std::move(draft))) {}
  RegionOp(const RegionOp&) = delete;
  RegionOp& operator=(const RegionOp&) = delete;
  ~RegionOp() {
    if (op_ != nullptr) op_->Erase();
  }

  Operation* operator->() const { return op_; }
  // Builders that stand in front of the op, and at the end of a region.
  Builder Before() const { return {builder_.program(), *op_}; }
  Builder Inside(int region) const;
  // Closes each region with what it yields, and infers the results.
  Terms Finish(const std::vector<Values>& yields);

 private:
  Builder& builder_;
  Operation* op_;
};

// Finishes an `if`. Where only one branch gives a value, the other gives a stand-in.
Terms FinishBranches(RegionOp& op, const Terms& if_true, const Terms& if_false);
Term Choose(Term condition, Term if_true, Term if_false);

// The body's argument for a value that starts as `first`. The body is translated once for all trips, so nothing may be
// decided from the elements that the first one has.
Term AddCarried(Builder& builder, Block& body, Term first);

// Whether it is absent, or the marker that Paddle gives to a Python variable that is not assigned yet.
bool IsUnset(Term term);
// A value as nearly of the type `like` as can be, for a variable that a correct program does not read.
Term StandIn(Builder& builder, const Type& like);

}  // namespace pirlift
