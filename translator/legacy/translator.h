// Turns a legacy program's variables, which are written many times, into SSA values.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/core/builder.h"
#include "ir/core/program.h"
#include "ir/shape/input_symbols.h"
#include "translator/legacy/desc.h"

namespace pirlift {

// An op that cannot be translated becomes a `builtin.opaque` op, so that every blocker is found at once. `weights` may
// be empty.
Program TranslateLegacy(const ProgramDesc& desc, const Program::Weights& weights = {},
                        const std::vector<ShapeRequest>& shapes = {});

class Translator {
 public:
  Translator(const ProgramDesc& desc, Program& program, const std::vector<ShapeRequest>& shapes);

  void TranslateProgram();
  // Adds the ops of one of the file's blocks where the builder stands.
  void TranslateBlock(int64_t index);

  const ProgramDesc& desc() const { return desc_; }
  Builder& builder() { return builder_; }
  // In the current block or around it; null if it is not declared.
  const VarDesc* FindVar(std::string_view name) const;
  // With fresh symbols for the sizes that it leaves open.
  Type DeclaredType(std::string_view name);

  // The variable's newest value. One that was never written is an empty array, a weight or else an input.
  Term Read(const std::string& name);
  // The same, but absent where that would make an input or be a blocker.
  Term Peek(std::string_view name);
  void Write(std::string_view name, Term value);
  // An output that the op's translation does not compute.
  void WriteUnavailable(const std::string& name, const OpDesc& op, std::string_view slot);
  // An XShape output: gradient ops read it as `x`, and it cannot be fetched.
  void WriteShapeOf(const std::string& name, Term x);

  // The ops of the current block that follow the one being translated, and a note that it has done the work of one.
  std::span<const OpDesc> Upcoming() const;
  void Absorb(const OpDesc& op) { absorbed_.insert(&op); }

 private:
  friend class SubBlock;

  struct Binding {
    Value* value = nullptr;
    const OpDesc* skipped_by = nullptr;
    std::string_view skipped_slot;
    bool shape_only = false;
  };
  using Scope = std::unordered_map<std::string_view, Binding>;

  void AddInputs();
  void TranslateOp(const OpDesc& op);
  void AddOutputs();
  void AddUpdates();
  void AddOpaque(const OpDesc& op, const std::string& reason);
  Term OpaqueValue(std::string_view name, const std::string& reason);
  Term AddInput(const VarDesc& var, const ShapeRequest* request);
  Term AddWeight(const VarDesc& var);
  const Binding* FindBinding(std::string_view name) const;

  const ProgramDesc& desc_;
  Program& program_;
  const std::vector<ShapeRequest>& shapes_;
  Builder builder_;
  std::vector<std::unordered_map<std::string_view, const VarDesc*>> declared_;  // by block
  std::unordered_set<std::string_view> written_;                                // by any op
  std::vector<Scope> scopes_;                                                   // innermost last
  std::unordered_map<std::string_view, Value*> weights_;
  std::vector<std::pair<int64_t, std::pair<std::string, Term>>> fetches_;  // by column
  std::unordered_set<const OpDesc*> absorbed_;
  int64_t block_ = 0;
  int input_count_ = 0;
  bool blocked_ = false;
};

}  // namespace pirlift
