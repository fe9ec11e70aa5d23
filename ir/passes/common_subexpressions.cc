#include "ir/passes/common_subexpressions.h"

#include <unordered_map>

#include "ir/shape/inference.h"

namespace pirlift {
namespace {

bool CanMerge(const Operation& op) {
  return !op.schema().Has(Trait::kEffect) && !op.schema().Has(Trait::kRandom) && op.region_count() == 0 &&
         !op.payload();
}

// Literals are compared as text, which tells -0.0 from 0.0 and takes a NaN for itself.
std::string Key(const Operation& op) {
  std::string key = op.name();
  for (const Argument& argument : op.args()) {
    key += Text(' ', argument.literal.storage().index(), ':', argument.literal);
    for (const Value* value : argument.values) key += Text('%', reinterpret_cast<uintptr_t>(value));
  }
  return key;
}

class Merger {
 public:
  void MergeIn(Block& block) {
    Strings added;
    for (auto next = block.ops().begin(); next != block.ops().end();) {
      Operation& op = *next++;
      for (int i = 0; i < op.region_count(); ++i) MergeIn(op.region(i));
      if (!CanMerge(op)) continue;
      const auto [entry, is_first] = in_scope_.emplace(Key(op), &op);
      if (is_first) {
        added.push_back(entry->first);
      } else {
        Replace(op, *entry->second);
      }
    }
    for (const std::string& key : added) in_scope_.erase(key);
  }

  bool lost_symbols() const { return lost_symbols_; }

 private:
  void Replace(Operation& repeat, const Operation& first) {
    const Values from = repeat.results();
    const Values to = first.results();
    for (int64_t i = 0; i < from.count(); ++i) {
      lost_symbols_ = lost_symbols_ || !SameShape(from[i]->type().shape, to[i]->type().shape);
      from[i]->ReplaceUsesWith(to[i]);
    }
    repeat.Erase();
  }

  std::unordered_map<std::string, Operation*> in_scope_;
  bool lost_symbols_ = false;  // later types still name a size that an erased op decided
};

}  // namespace

void MergeCommonSubexpressions(Program& program) {
  Merger merger;
  merger.MergeIn(program.body());
  if (merger.lost_symbols()) InferProgram(program);
}

}  // namespace pirlift
