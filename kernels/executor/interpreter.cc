#include "kernels/executor/interpreter.h"

#include <chrono>
#include <span>

#include "ir/core/budget.h"
#include "kernels/executor/image_groups.h"
#include "kernels/executor/thread_pool.h"

namespace pirlift {
namespace {

bool IsTrue(const Tensor& condition) {
  Require(condition.size() == 1, "a condition must be one element, not ", condition);
  bool truth = false;
  ConvertElements(condition.dtype(), condition.bytes(), DType::kBool, &truth, 1);
  return truth;
}

class Interpreter {
 public:
  Interpreter(Frame& frame, const RunOptions& options) : frame_(frame), options_(options) {}

  // What the sequence yields is appended to `yielded`.
  void Run(const Sequence& sequence, std::vector<Tensor>& yielded) {
    for (std::span rest(sequence.steps); !rest.empty();) {
      const size_t together = RunFront(rest, yielded);
      for (const Step& step : rest.first(together)) {
        for (int slot : step.dying) frame_.slots[slot].Clear();
      }
      rest = rest.subspan(together);
    }
  }

  NamedTensors outputs;
  NamedTensors updates;

 private:
  template <class Work>
  void Within(const Step& step, const Work& work) const {
    try {
      if (timed_) Budget::RequireTime();
      work();
    } catch (const Error& error) {
      throw error.At(step.op->Describe());
    }
  }

  // Runs the first step, or some that go together, and returns how many.
  size_t RunFront(std::span<const Step> steps, std::vector<Tensor>& yielded) {
    const Step& first = steps[0];
    if (const int64_t group = first.image_run && !options_.observer ? ImagesInAGroup(*first.image_run, frame_) : 0) {
      RunImageGroups(*first.image_run, steps, group, frame_,
                     [&](const Step& step, Frame& own) { Within(step, [&] { StepRunner(step, own).Run(); }); });
      return first.image_run->length;
    }
    if (SuitsTwoThreads(steps)) {
      RunBranches(steps);
      return first.branches[0] + first.branches[1];
    }
    Within(first, [&] { RunStep(first, yielded); });
    return 1;
  }

  // Each branch has one thread, where more might otherwise have shared out a batch of sequences.
  bool SuitsTwoThreads(std::span<const Step> steps) const {
    if (steps[0].branches[0] == 0 || options_.observer || steps[0].operands.empty()) return false;
    const Lod& lod = frame_.slots[steps[0].operands[0].slot].lod();
    return frame_.pool.size() == 2 || (!lod.empty() && lod.back().count() == 2);
  }

  void RunBranches(std::span<const Step> steps) {
    const std::array<size_t, 2> lengths = steps[0].branches;
    frame_.pool.Run(2, [&](int64_t branch, int /*worker*/) {
      for (const Step& step : steps.subspan(branch * lengths[0], lengths[branch]))
        Within(step, [&] { StepRunner(step, frame_, branch).Run(); });
    });
  }

  void RunStep(const Step& step, std::vector<Tensor>& yielded) {
    switch (step.kind) {
      case Step::Kind::kKernel:
      case Step::Kind::kFused:
      case Step::Kind::kView:
        return options_.observer ? RunObserved(step) : StepRunner(step, frame_).Run();
      case Step::Kind::kIf:
        return RunIf(step);
      case Step::Kind::kWhile:
        return RunWhile(step);
      case Step::Kind::kYield:
        return TakeOperands(step, yielded);
      case Step::Kind::kOutput:
      case Step::Kind::kUpdate:
        (step.kind == Step::Kind::kOutput ? outputs : updates)[NameOf(*step.op)] =
            frame_.Detach(frame_.slots[step.operands[0].slot]);
    }
  }

  void RunObserved(const Step& step) {
    StepRunner runner(step, frame_);
    const auto start = std::chrono::steady_clock::now();
    runner.Run();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    StepReport report{*step.op, runner, {}, elapsed.count()};
    for (const Step::Result& result : step.results) report.results.push_back(&frame_.slots[result.slot]);
    options_.observer(report);
  }

  void TakeOperands(const Step& step, std::vector<Tensor>& taken) {
    for (const Step::Operand& operand : step.operands) taken.push_back(TakeOperand(frame_, operand));
  }

  void RunIf(const Step& step) {
    std::vector<Tensor> yielded;
    Run(step.regions[IsTrue(frame_.slots[step.operands[0].slot]) ? 0 : 1], yielded);
    for (size_t i = 0; i < step.results.size(); ++i) frame_.slots[step.results[i].slot] = std::move(yielded.at(i));
  }

  void RunWhile(const Step& step) {
    const Sequence& body = step.regions[0];
    std::vector<Tensor> carried;  // the condition, then the values
    TakeOperands(step, carried);
    while (IsTrue(carried.at(0))) {
      for (size_t i = 0; i < body.args.size(); ++i) frame_.slots[body.args[i]] = std::move(carried.at(i + 1));
      carried.clear();
      Run(body, carried);
    }
    for (size_t i = 0; i < step.results.size(); ++i) frame_.slots[step.results[i].slot] = std::move(carried.at(i + 1));
  }

  Frame& frame_;
  const RunOptions& options_;
  const bool timed_ = Budget::IsTimed();
};

}  // namespace

NamedTensors Interpret(const Plan& plan, Frame& frame, std::vector<Tensor> inputs, const RunOptions& options) {
  State scratch;
  State& state = options.state != nullptr ? *options.state : scratch;
  frame.seed = static_cast<uint64_t>(state.steps) << 32;
  for (size_t i = 0; i < inputs.size(); ++i) frame.slots[plan.inputs[i].slot] = std::move(inputs[i]);
  for (const Plan::Port& variable : plan.variables) {
    const auto updated = state.weights.find(variable.name);
    frame.slots[variable.slot] = updated == state.weights.end() ? variable.initial : updated->second;
  }

  Interpreter interpreter(frame, options);
  std::vector<Tensor> yielded;
  interpreter.Run(plan.body, yielded);

  for (const Plan::Port& input : plan.inputs) frame.slots[input.slot].Clear();
  for (auto& [name, weight] : interpreter.updates) state.weights[name] = std::move(weight);
  ++state.steps;
  return std::move(interpreter.outputs);
}

}  // namespace pirlift
