#pragma once

#include <string>
#include <utility>
#include <vector>

#include "translator/legacy/translator.h"

namespace pirlift::testing {

// Writes a legacy program in a few lines:
//   LegacyBuilder().Input("x", DType::kF32, {-1, 4}).Op("relu", {{"X", {"x"}}}, {{"Out",
//   {"y"}}}).Output("y").Translate()
class LegacyBuilder {
 public:
  using Attrs = std::vector<std::pair<std::string, Attribute>>;

  explicit LegacyBuilder(int64_t version = 2006002) : desc_{{BlockDesc{}}, version} {}

  LegacyBuilder& Input(const std::string& name, DType dtype, const Ints& shape, int lod_levels = 0);
  LegacyBuilder& Weight(const std::string& name, const Tensor& tensor);
  LegacyBuilder& Declare(VarDesc var);
  // Outputs that are not declared yet are declared with no type.
  LegacyBuilder& Op(const std::string& type, std::vector<SlotDesc> inputs, std::vector<SlotDesc> outputs,
                    const Attrs& attrs = {});
  LegacyBuilder& Output(const std::string& name);
  // Later ops go into a new block, whose index is returned, until EndBlock.
  int BeginBlock();
  LegacyBuilder& EndBlock();

  ProgramDesc& desc() { return desc_; }
  const Program::Weights& weights() const { return weights_; }
  Program Translate(const std::vector<ShapeRequest>& shapes = {}) const {
    return TranslateLegacy(desc_, weights_, shapes);
  }

 private:
  bool IsDeclared(const std::string& name) const;

  ProgramDesc desc_;
  Program::Weights weights_;
  int block_ = 0;
  int inputs_ = 0;
  int outputs_ = 0;
};

}  // namespace pirlift::testing
