#include "translator/targets/rewrite.h"

#include "ir/core/program.h"

namespace pirlift {
namespace {

// Returns whether the op is gone.
bool TryRewrite(Program& program, Operation& op, void (*function)(Rewrite&)) {
  OpDraft draft(op.name());
  draft.args = op.args();
  Builder builder(program, op);
  Results results{draft.schema, std::vector<Terms>(draft.schema->results.size())};
  Rewrite rewrite(builder, draft, results, op);
  function(rewrite);
  if (std::ranges::all_of(results.slots, [](const Terms& slot) { return slot.empty(); })) return false;
  for (size_t slot = 0; slot < results.slots.size(); ++slot) {
    for (int64_t i = 0; i < op.result_slots()[slot].count(); ++i) {
      Value* old = op.result_slots()[slot][i];
      if (old->users().empty()) continue;
      if (results.slots[slot].empty()) Unsupported("its result ", draft.schema->results[slot].name, " has no form");
      Value* replacement = results.slots[slot][i].value();
      if (replacement->name().empty()) replacement->set_name(old->name());
      old->ReplaceUsesWith(replacement);
    }
  }
  op.Erase();
  return true;
}

// Where `replace` says that it has replaced an op, it is shown the new ones.
void RewriteBlock(Block& block, const std::function<bool(Operation&)>& replace) {
  for (auto next = block.ops().begin(); next != block.ops().end();) {
    const auto previous = next == block.ops().begin() ? block.ops().end() : std::prev(next);
    Operation& op = *next++;
    for (int i = 0; i < op.region_count(); ++i) RewriteBlock(op.region(i), replace);
    if (replace(op)) next = previous == block.ops().end() ? block.ops().begin() : std::next(previous);
  }
}

}  // namespace

std::vector<std::pair<const Operation*, std::string>> RewriteFor(Release release, Program& program) {
  std::vector<std::pair<const Operation*, std::string>> failures;
  RewriteBlock(program.body(), [&](Operation& op) {
    try {
      return std::ranges::any_of(RewriteTable::All(), [&](const RewriteEntry& entry) {
        return entry.name == op.name() && entry.oldest <= release && release <= entry.newest &&
               TryRewrite(program, op, entry.function);
      });
    } catch (const Error& error) {
      failures.emplace_back(&op, error.what());
      return false;
    }
  });
  return failures;
}

void RewriteOldMeanings(Program& program) {
  program.body().Walk([&](Operation& op) {
    if (const OldMeaningEntry* entry = OldMeaningTable::Find(op.name())) TryRewrite(program, op, entry->function);
  });
}

}  // namespace pirlift
