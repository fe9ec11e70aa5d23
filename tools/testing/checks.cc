#include "pirlift/checks.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "ir/core/parser.h"
#include "ir/core/printer.h"
#include "ir/shape/dim_parse.h"
#include "ir/shape/formula.h"
#include "tools/api/internals.h"

namespace pirlift::testing {
namespace {

// `find` returns the first difference, or nothing.
template <class Find>
absl::Status Judged(const Model& model, const Find& find) {
  const absl::StatusOr<std::string> difference = Guarded([&] { return find(Internals::ProgramOf(model)); });
  if (difference.ok() && difference->empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      Text(difference.value_or(std::string{difference.status().message()}), "\nThe IR is:\n", model.ToText()));
}

std::string ArgumentDifference(const Operation& op, const std::string& param, const std::string& wanted) {
  const Slot& slot = op.schema().params[op.schema().ParamIndex(param)];
  const Argument& argument = op.arg(param);
  Strings names;
  for (const Value* value : argument.values) names.push_back(value->name());
  const auto literal_matches = [&] {
    try {
      return Attribute::Parse(slot.kind, wanted).As(slot.kind) == argument.literal.As(slot.kind);
    } catch (const Error&) {
      return false;  // `wanted` names a variable
    }
  };
  const std::string found = argument.literal.defined() ? argument.literal.ToString() : absl::StrJoin(names, ",");
  if (found == wanted || (argument.literal.defined() && literal_matches())) return "";
  return Text(op.Describe(), " has ", param, " = ", found.empty() ? "nothing" : found, ", not ", wanted);
}

const Value* FindValue(const Program& program, std::string_view name) {
  for (const Operation* output : program.outputs()) {
    if (NameOf(*output) == name) return output->operand("x");
  }
  const Value* last = nullptr;
  program.body().Walk([&](const Operation& op) {
    for (const Value* result : op.results()) last = result->name() == name ? result : last;
  });
  if (last == nullptr) Fail("no output or variable is called ", Quoted(name));
  return last;
}

// At the commas that are not within a call of min or max.
Strings SplitDims(std::string_view list) {
  Strings dims(list.find_first_not_of(' ') == std::string_view::npos ? 0 : 1);
  int depth = 0;
  for (const char letter : list) {
    depth += letter == '(' ? 1 : letter == ')' ? -1 : 0;
    if (letter == ',' && depth == 0) {
      dims.emplace_back();
    } else if (letter != ' ') {
      dims.back() += letter;
    }
  }
  return dims;
}

std::string ShapeDifference(const Program& program, const Type& type, std::string_view wanted) {
  const size_t open = wanted.find('[');
  Require(open != std::string_view::npos && wanted.ends_with(']'), "a shape is written as [N,3] or f32[N,3], not as ",
          Quoted(wanted));
  if (open > 0 && ParseDType(wanted.substr(0, open)) != type.dtype) return "the element type";
  const Strings dims = SplitDims(wanted.substr(open + 1, wanted.size() - open - 2));
  if (!type.is_tensor() || dims.count() != type.rank()) return "the rank";
  // A symbol's range is part of it, so a name must stand for the model's own.
  Shape known = type.shape;
  for (const Operation* input : program.inputs()) known = known + input->result()->type().shape;
  const auto symbol = [known = SymbolsOf(known)](std::string_view name) {
    const auto found = std::ranges::find(known, name, SymbolName);
    return found == known.end() ? Dim::Symbol(name) : *found;
  };
  const Constraints& constraints = program.constraints();
  for (int64_t axis = 0; axis < type.rank(); ++axis) {
    if (dims[axis] == "?") continue;
    if (!constraints.Resolve(ParseDim(dims[axis], symbol)).Is(constraints.Resolve(type.dim(axis)))) {
      return Text("axis ", axis);
    }
  }
  return "";
}

void DropNames(Block& block) {
  for (Value* arg : block.args()) arg->set_name("");
  for (Operation& op : block.ops()) {
    for (Value* result : op.results()) result->set_name("");
    for (int i = 0; i < op.region_count(); ++i) DropNames(op.region(i));
  }
}

// The text IR with numbers for names and without source locations.
Strings CanonicalLines(Program program) {
  DropNames(program.body());
  Strings lines;
  const std::string text = PrintProgram(program);
  for (const absl::string_view view : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    std::string& line = lines.emplace_back(view);
    const size_t from = line.rfind(" from(");
    const size_t end = line.find("\")", from);
    if (end != std::string::npos) line.erase(from, end + 2 - from);
    if (line.starts_with("//")) lines.pop_back();
  }
  return lines;
}

// Printing and reading again numbers the symbols alike on both sides.
Strings CanonicalLines(std::string_view text, const Program::Weights& weights) {
  const std::string header = LooksLikeTextProgram(text) ? "" : Text(kTextMagic, ' ', kTextVersion, ' ');
  return CanonicalLines(ParseProgram(Text(header, text), [&](Program& program) {
    for (const Operation* weight : program.Find("builtin.parameter")) {
      if (const auto found = weights.find(NameOf(*weight)); found != weights.end()) program.weights().insert(*found);
    }
  }));
}

}  // namespace

absl::Status CheckTranslatesTo(const Model& model, std::string_view op,
                               const std::map<std::string, std::string>& arguments) {
  return Judged(model, [&](const Program& program) {
    const OpSchema& schema = GetSchema(op);
    Strings differences;
    program.body().Walk([&](const Operation& candidate) {
      if (&candidate.schema() != &schema) return;
      std::string& first = differences.emplace_back();
      for (const auto& [param, wanted] : arguments) {
        if (first.empty()) first = ArgumentDifference(candidate, param, wanted);
      }
    });
    if (differences.empty()) return Text("there is no op ", schema.FullName());
    return differences.Contains("") ? "" : differences[0];
  });
}

absl::Status CheckInfersShape(const Model& model, std::string_view name, std::string_view shape) {
  return Judged(model, [&](const Program& program) {
    const Type& type = FindValue(program, name)->type();
    const std::string part = ShapeDifference(program, type, shape);
    return part.empty() ? "" : Text(Quoted(name), " is ", type, ", which differs from ", shape, " in ", part);
  });
}

absl::Status CheckMatchesText(const Model& model, std::string_view text) {
  return Judged(model, [&](const Program& program) {
    const Strings found = CanonicalLines(model.ToText(), program.weights()) + Strings{"the end"};
    const Strings wanted = CanonicalLines(text, program.weights()) + Strings{"the end"};
    const auto [ours, theirs] = std::ranges::mismatch(found, wanted);
    return ours == found.end()
               ? ""
               : Text("with values numbered, the first difference is\n  found:    ", *ours, "\n  expected: ", *theirs);
  });
}

absl::Status CheckComputesSameAs(const Model& model, const Model& other, VerifyOptions options) {
  options.other = other;
  return Judged(model, [&](const Program& /*program*/) {
    const Verdict verdict = Checked(Verify(model, options));
    return verdict.agrees ? "" : Text("the outputs differ.\n", verdict.text, "The other IR is:\n", other.ToText());
  });
}

}  // namespace pirlift::testing
