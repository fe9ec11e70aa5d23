#include "translator/legacy/sub_block.h"

#include "absl/cleanup/cleanup.h"
#include "ir/shape/regions.h"

namespace pirlift {
namespace {

int64_t SubBlockOf(const OpDesc& op) {
  const AttrDesc* attr = op.FindAttr("sub_block");
  Require(attr != nullptr, "attribute sub_block is missing");
  return attr->value.AsInt();
}

}  // namespace

void CheckNesting(const ProgramDesc& desc) {
  Ints depth(desc.blocks.size(), 0);
  for (int64_t block = 0; block < desc.blocks.count(); ++block) {
    for (const OpDesc& op : desc.blocks[block].ops) {
      if (op.FindAttr("sub_block") == nullptr) continue;
      const int64_t inner = SubBlockOf(op);
      Require(inner > block && inner < depth.count() && depth[inner] == 0, Quoted(op.type), " in block ", block,
              " runs block ", inner, ", which is not a later block that only it runs");
      depth[inner] = depth[block] + 1;
      if (depth[inner] > kMaxNesting) Exhausted("control flow is nested more than ", kMaxNesting, " deep");
    }
  }
}

Strings ReadBy(const OpDesc& op) {
  Strings names;
  for (const SlotDesc& slot : op.inputs) names = std::move(names) + slot.variables;
  for (const AttrDesc& attr : op.attrs) names = std::move(names) + attr.variables;
  return names;
}

Strings WrittenBy(const OpDesc& op) {
  Strings names;
  for (const SlotDesc& slot : op.outputs) names = std::move(names) + slot.variables;
  return names;
}

SubBlock::SubBlock(Translator& translator, const OpDesc& op) : translator_(translator), index_(SubBlockOf(op)) {
  const BlockDesc& block = translator.desc().blocks[index_];
  for (const OpDesc& inner : block.ops) NoteUses(inner);
  written_.erase(kEmptyVariable);
  for (const VarDesc& var : block.vars) {
    if (var.persistable) continue;
    read_.erase(var.name);
    written_.erase(var.name);
  }
}

void SubBlock::NoteUses(const OpDesc& op) {
  for (const SlotDesc& slot : op.inputs) read_.insert(slot.variables.begin(), slot.variables.end());
  for (const AttrDesc& attr : op.attrs) read_.insert(attr.variables.begin(), attr.variables.end());
  for (const SlotDesc& slot : op.outputs) {
    written_.insert(slot.variables.begin(), slot.variables.end());
    // These leave some of their outputs as they were.
    if (op.type == "write_to_array" || op.type == "select_output")
      read_.insert(slot.variables.begin(), slot.variables.end());
  }
  if (op.FindAttr("sub_block") == nullptr) return;
  const SubBlock nested(translator_, op);
  read_.insert(nested.read_.begin(), nested.read_.end());
  // What a nested block writes keeps its earlier value if that block does not run.
  read_.insert(nested.written_.begin(), nested.written_.end());
  written_.insert(nested.written_.begin(), nested.written_.end());
}

SubBlock::Variables SubBlock::Translate(Block& region, const Variables& given) const {
  Values outer;
  for (const auto& [name, term] : given) outer.push_back(term.value());
  for (std::string_view name : read_) {
    const Translator::Binding* binding = translator_.FindBinding(name);
    if (binding != nullptr && binding->value != nullptr) outer.push_back(binding->value);
  }
  const size_t prologue = region.ops().size();
  Variables last;
  // Whether a failure at these sizes matters is decided when the finished op is inferred.
  VisitRegion(outer, translator_.program_.constraints(), [&] {
    while (region.ops().size() > prologue) region.ops().back().Erase();
    last = TranslateInScope(region, given);
  });
  return last;
}

SubBlock::Variables SubBlock::TranslateInScope(Block& region, const Variables& given) const {
  Builder& builder = translator_.builder();
  std::vector<Translator::Scope>& scopes = translator_.scopes_;
  const absl::Cleanup leave = [&, &outer = builder.block(), block = translator_.block_, location = builder.location()] {
    scopes.pop_back();
    builder.MoveTo(outer);
    builder.set_location(location);
    translator_.block_ = block;
  };
  scopes.emplace_back();
  builder.MoveTo(region);
  for (const auto& [name, term] : given) scopes.back()[name] = {term.value()};
  translator_.TranslateBlock(index_);

  Variables last;
  for (const auto& [name, binding] : scopes.back()) {
    if (binding.value == nullptr && written_.contains(name)) scopes[scopes.size() - 2][name] = binding;
    if (binding.value != nullptr && !binding.shape_only) last[name] = builder.Wrap(binding.value);
  }
  return last;
}

}  // namespace pirlift
