#include "tools/cli/edit_flags.h"

#include "absl/strings/str_split.h"
#include "ir/core/census.h"
#include "ir/passes/cut.h"
#include "ir/passes/input_shapes.h"
#include "ir/passes/rename.h"
#include "kernels/executor/simplify.h"
#include "tools/cli/columns.h"

namespace pirlift {
namespace {

Strings SplitNames(const std::vector<std::string>& lists) {
  Strings names;
  for (const std::string& list : lists) {
    for (const auto name : absl::StrSplit(list, ',')) names.emplace_back(name);
  }
  return names;
}

std::map<std::string, std::string> ParseRenames(const std::vector<std::string>& renames) {
  std::map<std::string, std::string> new_names;
  for (const std::string& rename : renames) {
    const size_t equals = rename.find('=');
    Require(equals != std::string::npos, "--rename takes OLD=NEW, not ", Quoted(rename));
    const std::string from = rename.substr(0, equals);
    Require(new_names.emplace(from, rename.substr(equals + 1)).second, Quoted(from), " is renamed twice");
  }
  return new_names;
}

std::string BeforeAndAfter(Census before, Census after) {
  std::vector<Strings> rows = {{"", "before", "after"}};
  for (const auto& [op, count] : after.ops) before.ops.emplace(op, 0);
  for (const auto& [op, count] : before.ops) {
    if (count != after.ops[op]) rows.push_back({op, Text(count), Text(after.ops[op])});
  }
  rows.push_back({"all ops", Text(before.op_count), Text(after.op_count)});
  rows.push_back({"weights", Text(before.weights), Text(after.weights)});
  rows.push_back({"bytes of weights", Text(before.weight_bytes), Text(after.weight_bytes)});
  return Columns(rows, "lrr");
}

}  // namespace

std::vector<Flag> EditFlags::Flags() {
  return {{"--inputs", "NAME,...: cut the model so that these tensors are fed to it", &inputs_},
          {"--outputs", "NAME,...: cut the model so that it gives these tensors, and drop the rest", &outputs_},
          {"--rename", "OLD=NEW: rename an input or output", &renames_},
          {"--simplify", "Fold constants and batch norm, and remove dead and repeated ops", &simplify_}};
}

Program EditFlags::LoadEdited(const ModelFlags& model, LoadOptions::Weights weights) {
  Require(!simplify_ || weights == LoadOptions::Weights::kRequired, "--simplify folds weights, so it needs them");
  const std::map<std::string, std::string> new_names = ParseRenames(renames_);
  LoadOptions options = model.Options(weights);
  const std::vector<ShapeRequest> shapes = options.shapes;
  // After a cut at inputs, shapes are those of the inputs that the model has then.
  if (!inputs_.empty()) options.shapes.clear();
  if (!inputs_.empty() || !outputs_.empty()) {
    options.prune = [this](Program& whole) { Cut(whole, SplitNames(inputs_), SplitNames(outputs_)); };
  }
  Program program = LoadProgram(model.model, options);
  if (!inputs_.empty()) SetInputShapes(program, shapes);
  RequireFreeAsRequested(program, shapes);

  const Census before(program);
  if (!shapes.empty() || simplify_) FoldRequestedShapes(program, shapes);
  if (simplify_) {
    Simplify(program);
    report_ = BeforeAndAfter(before, Census(program));
  }
  if (!new_names.empty()) Rename(program, new_names);
  return program;
}

}  // namespace pirlift
