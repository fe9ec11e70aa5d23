// The blocks that control-flow ops run. Their variables live in a scope of their own, and the outer ones that they
// write become the results of an op with regions.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "translator/legacy/translator.h"

namespace pirlift {

// Fails unless the blocks that ops run form a tree of bounded depth.
void CheckNesting(const ProgramDesc& desc);

// The variables that an op names, not counting those of its sub-block.
Strings ReadBy(const OpDesc& op);
Strings WrittenBy(const OpDesc& op);

class SubBlock {
 public:
  using Variables = std::map<std::string_view, Term>;

  SubBlock(Translator& translator, const OpDesc& op);

  // The outer variables that it may write.
  const std::set<std::string_view>& written() const { return written_; }
  // Whether it may depend on what an outer variable held before.
  bool Reads(std::string_view name) const { return read_.contains(name); }

  // Adds its ops to `region`, with `given` in place of those variables' outer values. Returns the last value of each
  // variable that was given or written, its own too.
  Variables Translate(Block& region, const Variables& given = {}) const;

 private:
  void NoteUses(const OpDesc& op);
  Variables TranslateInScope(Block& region, const Variables& given) const;

  Translator& translator_;
  int64_t index_;
  std::set<std::string_view> read_;
  std::set<std::string_view> written_;
};

}  // namespace pirlift
