#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/core/operation.h"

namespace pirlift {

// An op's attributes by name, the same for shape rules, expansions and kernels. A mutable attribute reads alike
// whether it is a literal or values, and so do the elements of any small operand.
class OpArguments {
 public:
  OpArguments(const OpSchema& schema, const std::vector<Argument>& args) : schema_(schema), args_(args) {}
  OpArguments(const OpArguments&) = delete;
  OpArguments& operator=(const OpArguments&) = delete;
  virtual ~OpArguments() = default;

  const OpSchema& schema() const { return schema_; }
  const std::string& op_name() const { return schema_.name; }
  const Argument& Arg(std::string_view param) const { return args_[schema_.ParamIndex(param)]; }
  // Whether the op has such a param and it is given.
  bool Has(std::string_view param) const;

  // Whether the elements are constants. At run time they always are; before, the calls below are a blocker if not.
  bool Known(std::string_view param) const { return KnownReals(param).has_value(); }
  bool Bool(std::string_view param) const;
  int64_t Int(std::string_view param) const;
  double Real(std::string_view param) const;
  Ints IntList(std::string_view param) const;
  Reals RealList(std::string_view param) const;
  const std::string& String(std::string_view param) const { return Arg(param).literal.AsString(); }
  DType DataType(std::string_view param) const { return Arg(param).literal.AsDType(); }
  // A number of whatever type it has, so that an int64 or a complex number stays exact.
  Attribute Scalar(std::string_view param) const;
  // In [0, rank).
  int64_t Axis(std::string_view param, int64_t rank) const;

  // The elements as formulas, if they are known whole numbers.
  std::optional<Shape> Contents(std::string_view param) const;
  std::optional<Reals> KnownReals(std::string_view param) const;

 protected:
  // The operand itself, at run time.
  virtual const Tensor* Data(int /*param*/, int64_t /*index*/) const { return nullptr; }

 private:
  const OpSchema& schema_;
  const std::vector<Argument>& args_;
};

}  // namespace pirlift
