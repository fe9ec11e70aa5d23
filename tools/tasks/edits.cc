#include "tools/tasks/edits.h"

#include "ir/core/census.h"
#include "ir/passes/cut.h"
#include "ir/passes/input_shapes.h"
#include "ir/passes/rename.h"
#include "kernels/executor/simplify.h"
#include "tools/tasks/columns.h"
#include "tools/tasks/saving.h"

namespace pirlift {
namespace {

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

void CutAsAsked(Program& program, const Edits& edits) {
  if (!edits.inputs.empty() || !edits.outputs.empty()) Cut(program, edits.inputs, edits.outputs);
}

// `program` has been cut, and has the requested shapes.
EditedProgram Finished(Program program, const std::vector<ShapeRequest>& shapes, const Edits& edits) {
  RequireFreeAsRequested(program, shapes);
  const Census before(program);
  if (!shapes.empty() || edits.simplify) FoldRequestedShapes(program, shapes);
  std::string report;
  if (edits.simplify) {
    RequireWeights(program, "be simplified");
    Simplify(program);
    report = BeforeAndAfter(before, Census(program));
  }
  if (!edits.renames.empty()) Rename(program, edits.renames);
  return {std::move(program), report};
}

}  // namespace

std::vector<ShapeRequest> ParseShapes(const std::vector<std::string>& shapes) {
  std::vector<ShapeRequest> requests;
  for (const std::string& shape : shapes) requests.push_back(ShapeRequest::Parse(shape));
  return requests;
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

EditedProgram Edited(Program program, const Edits& edits) {
  const std::vector<ShapeRequest> shapes = ParseShapes(edits.shapes);
  CutAsAsked(program, edits);
  CheckRequestedSizes(program, shapes);
  SetInputShapes(program, shapes);
  return Finished(std::move(program), shapes, edits);
}

EditedProgram LoadEdited(const std::filesystem::path& model, const std::filesystem::path& params, bool with_weights,
                         const Edits& edits) {
  const std::vector<ShapeRequest> shapes = ParseShapes(edits.shapes);
  LoadOptions options{.weights = with_weights ? LoadOptions::Weights::kRequired : LoadOptions::Weights::kNone,
                      .params = params,
                      .prune = [&](Program& whole) { CutAsAsked(whole, edits); }};
  // After a cut at inputs, shapes are those of the inputs that the model has then.
  if (edits.inputs.empty()) options.shapes = shapes;
  Program program = LoadProgram(model, options);
  if (!edits.inputs.empty()) SetInputShapes(program, shapes);
  return Finished(std::move(program), shapes, edits);
}

}  // namespace pirlift
