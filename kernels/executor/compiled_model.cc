#include "kernels/executor/compiled_model.h"

#include <deque>
#include <mutex>

#include "ir/core/budget.h"
#include "ir/core/recycler.h"
#include "kernels/executor/inputs.h"
#include "kernels/executor/registry.h"
#include "kernels/executor/retyping.h"
#include "kernels/executor/thread_pool.h"

namespace pirlift {
namespace {

const DeviceTable kDevices = {{kReferenceDevice, [](Program&, const CompileOptions&, ThreadPool&) {}}};

Program Optimized(Program program, const CompileOptions& options, ThreadPool& pool) {
  GetDevice(options.device).optimize(program, options, pool);
  std::vector<FusedKernel*> kernels;
  program.body().Walk([&](Operation& op) {
    if (op.payload()) kernels.push_back(static_cast<FusedKernel*>(op.payload().get()));
  });
  pool.Run(std::ssize(kernels), [&](int64_t index, int /*worker*/) { kernels[index]->Prepare(pool); });
  return program;
}

// The program compiled for inputs of some types, which need not be the declared ones.
struct Variant {
  Variant(Program typed, const CompileOptions& options, ThreadPool& pool)
      : inputs(typed), program(Optimized(std::move(typed), options, pool)), plan(program, options.device) {}

  AcceptedInputs inputs;
  Program program;
  Plan plan;
  std::vector<std::unique_ptr<Frame>> idle_frames;
};

}  // namespace

const DeviceEntry& GetDevice(const std::string& name) {
  const DeviceEntry* device = DeviceTable::Find(name.substr(0, name.find(':')));
  if (device != nullptr && (device->numbered || device->name == name)) return *device;
  Strings known;
  for (const DeviceEntry& entry : DeviceTable::All()) known.emplace_back(entry.name);
  Fail("there is no device ", Quoted(name), Suggestion(name, known));
}

class CompiledModel::Impl {
 public:
  Impl(Program source, const CompileOptions& options)
      : program(std::move(source)),
        inputs(program.inputs()),
        options_(options),
        pool_(options.threads > 0 ? options.threads : DefaultThreadCount()),
        retyper_(program) {
    GetDevice(options.device);
    Require(options.precision == "f32" || options.precision == "tf32", "the precision must be f32 or tf32, not ",
            Quoted(options.precision));
    FailOnBlockers(RunBlockers(program), "run");
    Require(!program.outputs().empty() || !program.Find("builtin.set_parameter").empty(),
            "the model has no outputs and updates no weights. It may be cut short; if it was saved without fetch ops, "
            "name its outputs with `convert --outputs`");
  }

  Budget NewBudget() const { return {options_.max_memory, options_.timeout}; }

  // Fails, before any kernel runs, if the sizes break a rule of the model's.
  std::shared_ptr<Variant> VariantFor(const std::vector<Tensor>& given) {
    constexpr size_t kMostVariants = 3;
    const std::lock_guard lock(mutex_);
    for (const std::shared_ptr<Variant>& variant : variants_) {
      if (variant->inputs.Accepts(given)) return variant;
    }
    const Budget budget = NewBudget();
    const Budget::Scope limited(&budget);
    Program typed = retyper_.For(given);
    if (variants_.size() == kMostVariants) variants_.pop_back();
    return variants_.emplace_front(std::make_shared<Variant>(std::move(typed), options_, pool_));
  }

  std::unique_ptr<Frame> BeginCall(Variant& variant) {
    if (const std::lock_guard lock(mutex_); !variant.idle_frames.empty()) {
      std::unique_ptr<Frame> frame = std::move(variant.idle_frames.back());
      variant.idle_frames.pop_back();
      return frame;
    }
    auto frame = std::make_unique<Frame>(variant.plan.slot_count, variant.plan.step_count, pool_);
    for (const Plan::Port& constant : variant.plan.constants) frame->slots[constant.slot] = constant.initial;
    return frame;
  }

  // The frame of a call that failed is not handed back, since it may hold anything.
  void EndCall(Variant& variant, std::unique_ptr<Frame> frame) {
    const std::lock_guard lock(mutex_);
    variant.idle_frames.push_back(std::move(frame));
  }

  const Program program;
  const std::vector<Operation*> inputs;
  Recycler recycler;

 private:
  const CompileOptions options_;
  ThreadPool pool_;
  std::mutex mutex_;
  Retyper retyper_;
  std::deque<std::shared_ptr<Variant>> variants_;  // newest first
};

CompiledModel::CompiledModel(Program program, CompileOptions options)
    : impl_(std::make_unique<Impl>(std::move(program), options)) {}

CompiledModel::~CompiledModel() = default;

const Program& CompiledModel::program() const { return impl_->program; }

void CompiledModel::Prepare(const NamedTensors& inputs) const { impl_->VariantFor(MatchInputs(impl_->inputs, inputs)); }

NamedTensors CompiledModel::Run(const NamedTensors& inputs, const RunOptions& options) const {
  std::vector<Tensor> matched = MatchInputs(impl_->inputs, inputs);
  const std::shared_ptr<Variant> variant = impl_->VariantFor(matched);
  std::unique_ptr<Frame> frame = impl_->BeginCall(*variant);
  const Budget budget = impl_->NewBudget();
  const Budget::Scope limited(&budget);
  const Recycler::Scope recycling(impl_->recycler);
  NamedTensors outputs = Interpret(variant->plan, *frame, std::move(matched), options);
  impl_->EndCall(*variant, std::move(frame));
  return outputs;
}

}  // namespace pirlift
