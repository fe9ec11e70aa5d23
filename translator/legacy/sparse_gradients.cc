#include "translator/legacy/sparse_gradients.h"

#include "translator/legacy/translator.h"

namespace pirlift {
namespace {

double NumberOf(const OpDesc& op, std::string_view attribute) {
  const AttrDesc* attr = op.FindAttr(attribute);
  return attr == nullptr ? 0 : attr->value.AsReal();
}

bool Reads(const OpDesc& op, const std::string& variable) {
  return std::any_of(op.inputs.begin(), op.inputs.end(),
                     [&](const SlotDesc& slot) { return slot.variables.Contains(variable); });
}

// Whether all that becomes of `variable` is a sum over its elements, to which rows of zeros add nothing.
bool IsOnlySummed(const ProgramDesc& program, const std::string& variable, bool may_be_squared) {
  const auto sums = [&](const OpDesc& op) {
    if (op.type == "square") return may_be_squared && IsOnlySummed(program, op.Output("Out")[0], false);
    return op.type == "squared_l2_norm" || (op.type == "reduce_sum" && NumberOf(op, "reduce_all") != 0);
  };
  for (const BlockDesc& block : program.blocks) {
    for (const OpDesc& op : block.ops) {
      if (Reads(op, variable) && !sums(op)) return false;
    }
  }
  return true;
}

bool TreatsMissingRowsAsZero(const ProgramDesc& program, const OpDesc& op) {
  static const Strings kAlways = {"sgd", "momentum", "adagrad",         "rmsprop",      "lamb",
                                  "sum", "assign",   "elementwise_mul", "clip_by_norm", "merge_selected_rows"};
  if (op.type == "adam" || op.type == "adamw") return NumberOf(op, "lazy_mode") == 0;
  if (op.type == "scale") return NumberOf(op, "bias") == 0;
  if (op.type == "clip") return NumberOf(op, "min") <= 0 && NumberOf(op, "max") >= 0;
  if (op.type == "get_tensor_from_selected_rows") return IsOnlySummed(program, op.Output("Out")[0], true);
  return kAlways.Contains(op.type);
}

}  // namespace

void RequireSameResultWhenDense(const Translator& translator, const OpDesc& op) {
  for (const SlotDesc& slot : op.inputs) {
    for (const std::string& name : slot.variables) {
      const VarDesc* var = translator.FindVar(name);
      if (var == nullptr || var->kind != VarDesc::Kind::kSelectedRows) continue;
      if (var->persistable) Unsupported(Quoted(name), " is a sparse table, which only a parameter server holds");
      if (!TreatsMissingRowsAsZero(translator.desc(), op)) {
        Unsupported("it depends on which rows the sparse ", Quoted(name),
                    " holds, and pirlift holds it as a dense tensor");
      }
    }
  }
}

}  // namespace pirlift
