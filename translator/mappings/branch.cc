#include <array>

#include "translator/legacy/legacy_op.h"
#include "translator/legacy/sub_block.h"
#include "translator/mappings/support/region_op.h"

namespace pirlift {
namespace {

bool IsScalarConditional(const OpDesc& op) {
  const AttrDesc* scalar = op.FindAttr("is_scalar_condition");
  return op.type.starts_with("conditional_block") && !op.type.ends_with("grad") && scalar != nullptr &&
         scalar->value.AsBool();
}

// Fluid's IfElse runs a block if none of its inputs is empty.
Term AllHaveElements(Builder& builder, const Terms& inputs) {
  Term all = Scalar(builder, true, DType::kBool);
  for (Term input : inputs) all = Binary("logical_and", all, input.Op("numel") > 0);
  return all;
}

// A conditional block, with the block for the opposite condition and the selections between them that follow it.
class Conditional {
 public:
  explicit Conditional(LegacyOp& op) : translator_(op.translator()), blocks_{SubBlock(translator_, op.desc())} {
    const Strings& cond = op.desc().Input("Cond");
    if (!IsScalarConditional(op.desc()) || cond.size() != 1 || blocks_[0].written().contains(cond[0])) return;
    std::span<const OpDesc> upcoming = translator_.Upcoming();
    if (FindElse(upcoming, cond)) upcoming = upcoming.subspan(2);
    FindSelections(upcoming, cond);
  }

  void Translate(Term condition) {
    // Results, as the variable and what gives it its value in each branch.
    std::vector<std::array<std::string_view, 3>> results;
    std::set<std::string_view> written = blocks_[0].written();
    written.insert(blocks_.back().written().begin(), blocks_.back().written().end());
    for (std::string_view name : written) results.push_back({name, name, name});
    for (const OpDesc* select : selections_) {
      results.push_back({select->Output("Out")[0], select->Input("X")[1], select->Input("X")[0]});
    }
    SubBlock::Variables before;
    for (const auto& [name, if_true, if_false] : results) {
      for (std::string_view source : {if_true, if_false}) before.emplace(source, translator_.Peek(source));
    }

    RegionOp op(translator_.builder(), OpDraft("if", {condition}));
    std::array<SubBlock::Variables, 2> after;
    for (int i = 0; i < blocks_.size(); ++i) after.at(i) = blocks_[i].Translate(op->region(i));
    const auto value_in = [&](int branch, std::string_view name) {
      const bool wrote = branch < blocks_.size() && blocks_[branch].written().contains(name) && after.at(branch)[name];
      return wrote ? after.at(branch)[name] : before[name];
    };
    std::erase_if(results, [&](const auto& result) { return !value_in(0, result[1]) && !value_in(1, result[2]); });
    Terms if_true;
    Terms if_false;
    for (const auto& result : results) {
      if_true.push_back(value_in(0, result[1]));
      if_false.push_back(value_in(1, result[2]));
    }
    const Terms values = FinishBranches(op, if_true, if_false);
    for (int64_t i = 0; i < values.count(); ++i) translator_.Write(results[i][0], values[i]);
    if (else_op_ != nullptr) translator_.Absorb(*else_op_);
    for (const OpDesc* select : selections_) translator_.Absorb(*select);
  }

 private:
  bool FindElse(std::span<const OpDesc> ops, const Strings& cond) {
    if (ops.size() < 2 || ops[0].type != "logical_not" || ops[0].Input("X") != cond) return false;
    const Strings& opposite = ops[0].Output("Out");
    if (opposite.size() != 1 || opposite == cond) return false;
    if (!IsScalarConditional(ops[1]) || ops[1].Input("Cond") != opposite) return false;
    // The logical_not is translated after both blocks, which they must not notice.
    const SubBlock other(translator_, ops[1]);
    if (other.Reads(opposite[0]) || other.written().contains(opposite[0]) || other.written().contains(cond[0])) {
      return false;
    }
    blocks_.push_back(other);
    else_op_ = &ops[1];
    return true;
  }

  // A selection by this condition can move up to the `if` unless an op between them has to do with its variables.
  void FindSelections(std::span<const OpDesc> ops, const Strings& cond) {
    std::set<std::string> masks;
    std::set<std::string> touched;
    const auto untouched = [&](const std::string& name) { return !touched.contains(name); };
    for (const OpDesc& op : ops) {
      const Strings written = WrittenBy(op);
      if (op.FindAttr("sub_block") != nullptr || written.Contains(cond[0])) return;
      if (op.type == "select_input" && op.Input("X").size() == 2 && written.size() == 1 &&
          op.Input("Mask").size() == 1 && masks.contains(op.Input("Mask")[0])) {
        const Strings variables = op.Input("X") + written;
        if (std::all_of(variables.begin(), variables.end(), untouched)) selections_.push_back(&op);
      } else {
        for (const std::string& name : ReadBy(op)) touched.insert(name);
      }
      for (const std::string& name : written) {
        touched.insert(name);
        masks.erase(name);
        if (op.type == "cast" && op.Input("X") == cond) masks.insert(name);
      }
    }
  }

  Translator& translator_;
  std::vector<SubBlock> blocks_;
  const OpDesc* else_op_ = nullptr;
  std::vector<const OpDesc*> selections_;
};

void ConvertConditionalBlock(LegacyOp& op) {
  const bool scalar = op.Bool("is_scalar_condition");
  op.Ignore(scalar ? "Input" : "Cond");
  Conditional(op).Translate(scalar ? Cast(op.In("Cond"), DType::kBool)
                                   : AllHaveElements(op.builder(), op.Ins("Input")));
  op.Keep("Out");
}

// Whether the mask picks each of `count` choices. Looking it up in a table makes one that is out of range an error.
Terms Picks(Term mask, int64_t count) {
  const Term row = Reshape(mask, Ints{1});
  const Term index = IntVector(mask.builder(), Iota(count))
                         .Op("gather", {Where(row < 0, FullLike(row, static_cast<double>(count)), row), 0});
  Terms picks;
  for (int64_t i = 0; i < count; ++i) picks.push_back(Equal(index, static_cast<double>(i)));
  return picks;
}

void ConvertSelectInput(LegacyOp& op) {
  const Strings& names = op.desc().Input("X");
  op.Ignore("X");
  const Terms picks = Picks(op.In("Mask"), names.count());
  Term chosen = op.translator().Read(names[0]);
  for (int64_t i = 1; i < names.count(); ++i) chosen = Choose(picks[i], op.translator().Read(names[i]), chosen);
  op.Bind("Out", chosen);
}

void ConvertSelectOutput(LegacyOp& op) {
  const Strings& names = op.desc().Output("Out");
  const Terms picks = Picks(op.In("Mask"), names.count());
  Terms outs;
  for (int64_t i = 0; i < names.count(); ++i)
    outs.push_back(Choose(picks[i], op.In("X"), op.translator().Peek(names[i])));
  op.Bind("Out", outs);
}

const ConverterTable kConverters = {
    {"conditional_block", ConvertConditionalBlock},
    {"select_input", ConvertSelectInput},
    {"select_output", ConvertSelectOutput},
};

}  // namespace
}  // namespace pirlift
