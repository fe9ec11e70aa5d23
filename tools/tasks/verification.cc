#include "tools/tasks/verification.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/str_format.h"
#include "kernels/executor/divergence.h"
#include "kernels/executor/seeded_inputs.h"
#include "tools/tasks/columns.h"

namespace pirlift {
namespace {

std::string DescribeInputs(const NamedTensors& inputs) {
  std::string text;
  for (const auto& [name, tensor] : inputs) text += Text(text.empty() ? "" : ", ", Quoted(name), ' ', tensor);
  return text.empty() ? "no inputs" : text;
}

NamedTensors RunSide(const Verification::Side& side, const NamedTensors& inputs) {
  try {
    return side.model.Run(inputs);
  } catch (const Error& error) {
    throw error.At(Text(side.label, " with ", DescribeInputs(inputs)));
  }
}

}  // namespace

const Difference* Verification::Trial::FirstMismatch() const {
  const auto found = std::ranges::find(outputs, false, &Difference::agrees);
  return found == outputs.end() ? nullptr : &*found;
}

const Difference* Verification::AddTrial(const Side& subject, const Side& baseline, const NamedTensors& inputs) {
  const bool agreed = agrees();
  const NamedTensors want = RunSide(baseline, inputs);
  trials_.push_back({DescribeInputs(inputs), CompareOutputs(RunSide(subject, inputs), want, tolerance_, false)});
  return agreed ? trials_.back().FirstMismatch() : nullptr;
}

void Verification::NoteDivergence(const Side& side, const Operation* op) {
  if (op != nullptr) trials_.back().divergences.push_back({side.label, op->location(), op->Describe()});
}

void Verification::CompareModels(const Side& subject, const Side& baseline, const NamedTensors& inputs) {
  const Difference* mismatch = AddTrial(subject, baseline, inputs);
  if (mismatch == nullptr) return;
  // Only the reference device runs every op on its own.
  const CompiledModel plain_subject(subject.model.program().Clone(), {"reference"});
  const CompiledModel plain_baseline(baseline.model.program().Clone(), {"reference"});
  const Trace ours(plain_subject, inputs);
  const Trace theirs(plain_baseline, inputs);
  NoteDivergence(baseline, theirs.FirstDivergence(ours, mismatch->output, false));
  NoteDivergence(subject, ours.FirstDivergence(theirs, mismatch->output, false));
}

void Verification::CompareDevices(const Side& subject, const Side& reference, const NamedTensors& inputs) {
  const Difference* mismatch = AddTrial(subject, reference, inputs);
  if (mismatch == nullptr) return;
  NoteDivergence(subject,
                 Trace(subject.model, inputs).FirstDivergence(Trace(reference.model, inputs), mismatch->output, true));
}

void Verification::CompareWithExpected(const Side& subject, const NamedTensors& inputs, const NamedTensors& expected) {
  Require(!expected.empty(), "the file of expected outputs holds no array");
  trials_.push_back({DescribeInputs(inputs), CompareOutputs(RunSide(subject, inputs), expected, tolerance_, true)});
}

bool Verification::agrees() const {
  return std::ranges::all_of(trials_, [](const Trial& trial) { return trial.FirstMismatch() == nullptr; });
}

double Verification::LargestRelativeError() const {
  double largest = 0;
  for (const Trial& trial : trials_) {
    for (const Difference& output : trial.outputs) largest = std::max(largest, output.relative);
  }
  return largest;
}

std::string Verification::ToText() const {
  std::string text;
  for (const Trial& trial : trials_) {
    std::vector<Strings> rows = {{"output", "type", "max abs", "max rel", ""}};
    for (const Difference& output : trial.outputs) {
      rows.push_back({Quoted(output.output), output.type, absl::StrFormat("%.2g", output.absolute),
                      absl::StrFormat("%.2g", output.relative), output.agrees() ? "ok" : output.problem});
    }
    text += Text("With ", trial.inputs, ":\n", Columns(rows, "llrrl"));
    for (const Divergence& first : trial.divergences)
      text += Text("  First op that differs in ", first.side, ": ", first.op, '\n');
  }
  return text + (agrees() ? "The outputs agree.\n" : "The outputs differ.\n");
}

std::string Verification::ToJson() const {
  using Json = nlohmann::ordered_json;
  Json trials = Json::array();
  for (const Trial& trial : trials_) {
    Json json = {{"inputs", trial.inputs}, {"outputs", Json::array()}, {"first_differing_ops", Json::array()}};
    for (const Difference& output : trial.outputs) {
      json["outputs"].push_back({{"name", output.output},
                                 {"agrees", output.agrees()},
                                 {"max_abs_error", output.absolute},
                                 {"max_rel_error", output.relative},
                                 {"problem", output.problem}});
    }
    for (const auto& [side, location, op] : trial.divergences) {
      json["first_differing_ops"].push_back(
          {{"in", side}, {"block", location.block}, {"index", location.index}, {"type", location.type}});
    }
    trials.push_back(std::move(json));
  }
  return Json{{"agrees", agrees()}, {"trials", trials}}.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Verification VerifyModel(Program program, VerifyRequest request) {
  Require(!request.expected || !request.other, "give either another model or --expected, not both");
  Require(request.sizes > 0, "--sizes must be at least 1");
  const CompiledModel model(std::move(program), request.compile);
  Verification verification(request.tolerance);
  if (request.expected) {
    Require(request.inputs || model.program().inputs().empty(),
            "--expected needs the inputs that gave those outputs: add --inputs");
    verification.CompareWithExpected({request.label, model}, request.inputs.value_or(NamedTensors()),
                                     *request.expected);
    return verification;
  }
  CompileOptions second = request.compile;
  if (!request.other) {
    Require(std::exchange(second.device, "reference") != "reference",
            "there is nothing to compare: give another model, another --device, or --expected");
    second.no_fallback = false;
  }
  const CompiledModel other(request.other ? std::move(*request.other) : model.program().Clone(), second);
  for (const NamedTensors& inputs :
       request.inputs ? std::vector{*request.inputs} : SeededTrials(model.program(), request.sizes)) {
    if (request.other) {
      verification.CompareModels({request.other_label, other}, {request.label, model}, inputs);
    } else {
      verification.CompareDevices({request.compile.device, model}, {second.device, other}, inputs);
    }
  }
  return verification;
}

std::vector<NamedTensors> SeededTrials(const Program& program, int count) {
  std::vector<NamedTensors> trials;
  for (int variation = 0; variation < count; ++variation) trials.push_back(SeededInputs(program, variation));
  return trials;
}

}  // namespace pirlift
