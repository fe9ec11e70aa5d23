// A mistyped name in a table is found here, since the compiler never sees it.
#include <gtest/gtest.h>

#include <set>

#include "kernels/executor/kernel.h"
#include "translator/legacy/mapping.h"

namespace pirlift {
namespace {

template <class Names>
void ExpectDistinct(const Names& names) {
  std::set<std::string> seen;
  for (const std::string& name : names) EXPECT_TRUE(seen.insert(name).second) << name << " is defined twice";
}

TEST(Tables, EveryOpHasAnExpansionOrARuleAndAKernel) {
  Strings names;
  for (const OpSchema* schema : AllSchemas()) {
    names.push_back(schema->name);
    if (schema->family == "builtin" || schema->expand != nullptr) continue;
    EXPECT_NE(schema->rule, nullptr) << schema->name;
    EXPECT_TRUE(schema->Has(Trait::kView) || KernelTable::Find(schema->name) != nullptr) << schema->name;
  }
  ExpectDistinct(names);
}

TEST(Tables, EveryFunctionIsRegisteredOnce) {
  Strings names;
  for (const KernelEntry& entry : KernelTable::All()) {
    EXPECT_NE(FindSchema(entry.name), nullptr) << entry.name;
    names.push_back(Text(entry.device, " kernel ", entry.name));
  }
  for (const RuleEntry& entry : RuleTable::All()) names.push_back(Text("rule ", entry.name));
  for (const ExpansionEntry& entry : ExpansionTable::All()) names.push_back(Text("rule ", entry.name));
  for (const ConverterEntry& entry : ConverterTable::All()) names.push_back(Text("converter ", entry.name));
  ExpectDistinct(names);
}

TEST(Tables, EveryMappingFitsItsTarget) {
  Strings names;
  for (const Mapping* mapping : AllMappings()) {
    SCOPED_TRACE(mapping->legacy);
    names.push_back(mapping->legacy);
    if (mapping->way_back) names.push_back("the way back from " + mapping->op);
    if (mapping->op.empty() && mapping->converter != nullptr) continue;
    const OpSchema* schema = FindSchema(mapping->op);
    EXPECT_NE(schema, nullptr);
    if (schema == nullptr || mapping->converter != nullptr) continue;
    for (const Mapping::Slot& slot : mapping->inputs) {
      EXPECT_TRUE(slot.target.empty() || schema->FindParam(slot.target) >= 0) << slot.target;
    }
    for (const Mapping::Slot& slot : mapping->outputs) {
      EXPECT_TRUE(slot.target.empty() || schema->FindResult(slot.target) >= 0) << slot.target;
    }
  }
  ExpectDistinct(names);
}

}  // namespace
}  // namespace pirlift
