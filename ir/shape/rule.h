// What a shape rule sees. Each op has one rule, a plain function over Dim: with constants it is static inference, with
// symbols symbolic inference, and with the actual sizes it tells the executor what to allocate.
#pragma once

#include <string_view>
#include <vector>

#include "ir/core/arguments.h"

namespace pirlift {

class Constraints;

class RuleContext : public OpArguments {
 public:
  // `constraints` is null at run time.
  RuleContext(const Operation& op, Constraints* constraints);
  ~RuleContext() override;

  const Type& In(std::string_view param, int64_t index = 0) const;
  List<Type> Ins(std::string_view param) const;
  // Fails unless the operand's rank is in [low, high].
  const Type& InOfRank(std::string_view param, int64_t low, int64_t high) const;
  const Type& InOfRank(std::string_view param, int64_t rank) const { return InOfRank(param, rank, rank); }
  // The elements of a size attribute or operand, with a fresh symbol for each that is not known.
  Shape Dims(std::string_view param);
  Dim DimOf(std::string_view param);
  // The count of sequences at the operand's last LoD level.
  Dim Sequences(std::string_view param);

  // These return the stored type, so that the rule can add LoD or contents. Results that the schema says share LoD get
  // it afterwards. An optional result that is never set is not produced.
  Type& Set(std::string_view result, DType dtype, Shape shape);
  // Like `like`, without its contents or LoD.
  Type& SetLike(std::string_view result, const Type& like) { return Set(result, like.dtype, like.shape); }
  // To a list result; also how to set a type whole.
  Type& Append(std::string_view result, Type type);

  // A requirement is proven, refuted (an error that says `what` and shows the operands), or kept as a guard. Those
  // with a result return the simplest form of the two.
  Dim RequireEqual(Dim a, Dim b, std::string_view what);
  Shape RequireEqual(const Shape& a, const Shape& b, std::string_view what);
  void RequireAtMost(Dim a, Dim b, std::string_view what);
  void RequireDivisible(Dim dividend, Dim divisor, std::string_view what);
  // Aligned at the last axis, as NumPy does.
  Shape Broadcast(const Shape& a, const Shape& b, std::string_view what);
  void RequireSameDType(std::string_view param, std::string_view other) const;

  // A size that depends on data. It stays unknown at run time too: the kernel gives the result its shape.
  Dim Fresh(Range range = {});
  Dim FreshAtMost(Dim bound);
  Shape FreshShape(int64_t rank);

  // Runs the op's rule, checks what it set and shares LoD. The types are by result slot.
  std::vector<std::vector<Type>> Infer();

 protected:
  virtual const Type& OperandType(int param, int64_t index) const;

 private:
  std::string DescribeOperands() const;
  void Finish(int slot, Type& type) const;

  const Operation& op_;
  Constraints* constraints_;
  std::vector<std::vector<Type>> results_;
};

}  // namespace pirlift
