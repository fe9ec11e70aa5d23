#include "tools/testing/legacy_builder.h"

namespace pirlift::testing {

LegacyBuilder& LegacyBuilder::Input(const std::string& name, DType dtype, const Ints& shape, int lod_levels) {
  Declare({.name = name, .dtype = dtype, .shape = shape, .lod_levels = lod_levels});
  return Op("feed", {{"X", {"feed"}}}, {{"Out", {name}}}, {{"col", inputs_++}});
}

LegacyBuilder& LegacyBuilder::Weight(const std::string& name, const Tensor& tensor) {
  weights_[name] = tensor;
  return Declare({.name = name, .dtype = tensor.dtype(), .shape = tensor.shape(), .persistable = true});
}

LegacyBuilder& LegacyBuilder::Declare(VarDesc var) {
  desc_.blocks[block_].vars.push_back(std::move(var));
  return *this;
}

LegacyBuilder& LegacyBuilder::Op(const std::string& type, std::vector<SlotDesc> inputs, std::vector<SlotDesc> outputs,
                                 const Attrs& attrs) {
  for (const SlotDesc& slot : outputs) {
    for (const std::string& name : slot.variables) {
      if (!IsDeclared(name)) Declare({.name = name});
    }
  }
  OpDesc op{type, std::move(inputs), std::move(outputs)};
  for (const auto& [name, value] : attrs)
    op.attrs.push_back({.name = name, .value = value, .is_block = name == "sub_block"});
  desc_.blocks[block_].ops.push_back(std::move(op));
  return *this;
}

LegacyBuilder& LegacyBuilder::Output(const std::string& name) {
  return Op("fetch", {{"X", {name}}}, {{"Out", {"fetch"}}}, {{"col", outputs_++}});
}

int LegacyBuilder::BeginBlock() {
  desc_.blocks.push_back({block_});
  return block_ = static_cast<int>(desc_.blocks.size()) - 1;
}

LegacyBuilder& LegacyBuilder::EndBlock() {
  block_ = desc_.blocks[block_].parent;
  return *this;
}

bool LegacyBuilder::IsDeclared(const std::string& name) const {
  for (int block = block_; block >= 0; block = desc_.blocks[block].parent) {
    const std::vector<VarDesc>& vars = desc_.blocks[block].vars;
    if (std::any_of(vars.rbegin(), vars.rend(), [&](const VarDesc& var) { return var.name == name; })) return true;
  }
  return false;
}

}  // namespace pirlift::testing
