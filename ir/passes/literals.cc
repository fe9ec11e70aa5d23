#include "ir/passes/literals.h"

#include "ir/core/arguments.h"

namespace pirlift {

void MakeLiterals(Operation& op, const std::function<bool(const Value*)>& is_fixed) {
  for (const Slot& param : op.schema().params) {
    const Values& values = op.arg(param.name).values;
    const auto constant = [&](const Value* value) {
      return is_fixed(value) && (value->type().contents || value->type().reals);
    };
    if (param.role != Slot::Role::kMutableAttribute || values.empty() ||
        !std::all_of(values.begin(), values.end(), constant)) {
      continue;
    }
    const OpArguments arguments(op.schema(), op.args());
    const Attribute literal =
        IsFloat(values[0]->type().dtype) ? Attribute(arguments.RealList(param.name)) : arguments.IntList(param.name);
    // A literal is rounded to its kind, which a float64 or int64 operand may not survive.
    const bool one = literal.AsReals().size() == 1;
    const Attribute exact = one ? arguments.Scalar(param.name) : literal;
    const bool listed = param.kind >= AttrKind::kBools && param.kind != AttrKind::kScalar;
    if ((one || listed) && (param.kind != AttrKind::kF32 || exact.As(param.kind).AsReal() == exact.AsReal())) {
      op.SetArg(param.name, exact);
    }
  }
}

}  // namespace pirlift
