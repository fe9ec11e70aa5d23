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

class Rewriter {
 public:
  Rewriter(Release release, Program& program) : release_(release), program_(program) {}

  // The ops from `first` up to `end`.
  void RewriteRange(std::list<Operation>::iterator first, std::list<Operation>::iterator end) {
    while (first != end) {
      const auto position = first++;
      for (int i = 0; i < position->region_count(); ++i) {
        RewriteRange(position->region(i).ops().begin(), position->region(i).ops().end());
      }
      try {
        RewriteOp(position);
      } catch (const Error& error) {
        failures.emplace_back(&*position, error.what());
      }
    }
  }

  std::vector<std::pair<const Operation*, std::string>> failures;

 private:
  void RewriteOp(std::list<Operation>::iterator position) {
    std::list<Operation>& ops = position->block().ops();
    const auto previous = position == ops.begin() ? ops.end() : std::prev(position);
    const auto next = std::next(position);
    for (const RewriteEntry& entry : RewriteTable::All()) {
      if (entry.name != position->name() || release_ < entry.oldest || release_ > entry.newest) continue;
      if (active_.Contains(&entry) || !TryRewrite(program_, *position, entry.function)) continue;
      active_.push_back(&entry);
      RewriteRange(previous == ops.end() ? ops.begin() : std::next(previous), next);
      active_.pop_back();
      return;
    }
  }

  Release release_;
  Program& program_;
  List<const RewriteEntry*> active_;
};

}  // namespace

std::vector<std::pair<const Operation*, std::string>> RewriteFor(Release release, Program& program) {
  Rewriter rewriter(release, program);
  rewriter.RewriteRange(program.body().ops().begin(), program.body().ops().end());
  return rewriter.failures;
}

void RewriteOldMeanings(Program& program) {
  program.body().Walk([&](Operation& op) {
    if (const OldMeaningEntry* entry = OldMeaningTable::Find(op.name())) TryRewrite(program, op, entry->function);
  });
}

}  // namespace pirlift
