// An op in the IR means what it means in Paddle 3.3. Where a release lacks it or gives it another meaning, a rewrite
// spells it out in other ops.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "ir/ops/terms.h"
#include "translator/targets/release.h"

namespace pirlift {

// What a rewrite sees. One that sets no result leaves the op as it is, and one that throws makes it a blocker. What it
// builds is rewritten in turn, though not by the same rewrite.
class Rewrite : public Expansion {
 public:
  Rewrite(Builder& builder, const OpDraft& draft, Results& results, const Operation& op)
      : Expansion(builder, draft, results), op_(op), draft_(draft), results_(results) {}

  const Operation& op() const { return op_; }
  bool IsLiteral(std::string_view param) const { return Arg(param).literal.defined(); }
  // A copy of the op, to change and give to Replace.
  OpDraft Draft() const { return draft_; }
  void Replace(OpDraft draft) { results_ = builder().Create(std::move(draft)); }

 private:
  const Operation& op_;
  const OpDraft& draft_;
  Results& results_;
};

// For writing to the releases from `oldest` to `newest`.
struct RewriteEntry {
  std::string_view name;
  void (*function)(Rewrite&);
  Release oldest = Release::kPaddle26;
  Release newest = Release::kPaddle33;
};
using RewriteTable = Table<RewriteEntry>;

// For reading what Paddle 3.0 saved.
struct OldMeaningEntry {
  std::string_view name;
  void (*function)(Rewrite&);
};
using OldMeaningTable = Table<OldMeaningEntry>;

// Returns the ops that have no form there, and why.
std::vector<std::pair<const Operation*, std::string>> RewriteFor(Release release, Program& program);

void RewriteOldMeanings(Program& program);

}  // namespace pirlift
