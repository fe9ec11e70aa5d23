#include "kernels/executor/compiled_model.h"

#include <mutex>

#include "ir/shape/inference.h"
#include "kernels/executor/inputs.h"
#include "kernels/executor/registry.h"
#include "kernels/executor/thread_pool.h"

namespace pirlift {
namespace {

const DeviceTable kDevices = {{kReferenceDevice, [](Program& /*program*/, ThreadPool& /*pool*/) {}}};

const DeviceEntry& GetDevice(const std::string& name) {
  const DeviceEntry* device = DeviceTable::Find(name);
  if (device != nullptr) return *device;
  Strings known;
  for (const DeviceEntry& entry : DeviceTable::All()) known.emplace_back(entry.name);
  Fail("there is no device ", Quoted(name), Suggestion(name, known));
}

Program Optimized(Program program, const DeviceEntry& device, ThreadPool& pool) {
  device.optimize(program, pool);
  std::vector<FusedKernel*> kernels;
  program.body().Walk([&](Operation& op) {
    if (op.payload()) kernels.push_back(static_cast<FusedKernel*>(op.payload().get()));
  });
  pool.Run(std::ssize(kernels), [&](int64_t index, int /*worker*/) { kernels[index]->Prepare(pool); });
  return program;
}

// The program compiled for inputs of some types, which may be wider than the declared ones.
struct Variant {
  struct Call {
    Frame frame;
    std::vector<Ints> checked_sizes;
  };

  Variant(Program typed, const DeviceEntry& device, ThreadPool& pool)
      : constraints(typed.constraints()),
        program(Optimized(std::move(typed), device, pool)),
        plan(program, device.name) {
    for (const Operation* input : program.inputs()) input_types.push_back(input->result()->type());
  }

  // Before any kernel runs.
  void CheckSizes(const std::vector<Tensor>& inputs, Call& call) const {
    const auto same = [](const Tensor& tensor, const Ints& sizes) { return tensor.shape() == sizes; };
    if (std::equal(inputs.begin(), inputs.end(), call.checked_sizes.begin(), call.checked_sizes.end(), same)) return;
    std::vector<GivenInput> given;
    for (size_t i = 0; i < inputs.size(); ++i)
      given.push_back({plan.inputs[i].name, input_types[i].shape, inputs[i].shape()});
    constraints.Check(given);
    call.checked_sizes.clear();
    for (const Tensor& input : inputs) call.checked_sizes.push_back(input.shape());
  }

  Constraints constraints;
  Program program;
  Plan plan;
  std::vector<Type> input_types;
  std::vector<std::unique_ptr<Call>> idle_calls;
};

}  // namespace

class CompiledModel::Impl {
 public:
  Impl(Program source, const CompileOptions& options)
      : program(std::move(source)),
        inputs(program.inputs()),
        device_(GetDevice(options.device)),
        pool_(options.threads > 0 ? options.threads : DefaultThreadCount()) {
    FailOnBlockers(RunBlockers(program), "run");
  }

  // Only the newest variant is kept. Each is wider than the one before, so few are ever made.
  std::shared_ptr<Variant> VariantFor(const std::vector<Tensor>& given) {
    const std::lock_guard lock(mutex_);
    if (variant_ && std::equal(given.begin(), given.end(), variant_->input_types.begin(), FitsType)) return variant_;
    Program typed = program.Clone();
    bool widened = false;
    const std::vector<Operation*> ports = typed.inputs();
    for (size_t i = 0; i < ports.size(); ++i) {
      const Type& known = variant_ ? variant_->input_types[i] : ports[i]->result()->type();
      widened |= variant_ || !FitsType(given[i], known);
      ports[i]->result()->set_type(WidenedToFit(given[i], known, static_cast<int>(i)));
    }
    if (widened) InferProgram(typed);
    return variant_ = std::make_shared<Variant>(std::move(typed), device_, pool_);
  }

  std::unique_ptr<Variant::Call> BeginCall(Variant& variant) {
    if (const std::lock_guard lock(mutex_); !variant.idle_calls.empty()) {
      std::unique_ptr<Variant::Call> call = std::move(variant.idle_calls.back());
      variant.idle_calls.pop_back();
      return call;
    }
    std::unique_ptr<Variant::Call> call(new Variant::Call{{variant.plan.slot_count, variant.plan.step_count, pool_}});
    for (const Plan::Port& constant : variant.plan.constants) call->frame.slots[constant.slot] = constant.initial;
    return call;
  }

  // A call that failed is not handed back, since its frame may hold anything.
  void EndCall(Variant& variant, std::unique_ptr<Variant::Call> call) {
    const std::lock_guard lock(mutex_);
    variant.idle_calls.push_back(std::move(call));
  }

  const Program program;
  const std::vector<Operation*> inputs;

 private:
  const DeviceEntry& device_;
  ThreadPool pool_;
  std::mutex mutex_;
  std::shared_ptr<Variant> variant_;
};

CompiledModel::CompiledModel(Program program, CompileOptions options)
    : impl_(std::make_unique<Impl>(std::move(program), options)) {}

CompiledModel::~CompiledModel() = default;

const Program& CompiledModel::program() const { return impl_->program; }

void CompiledModel::Prepare(const NamedTensors& inputs) const { impl_->VariantFor(MatchInputs(impl_->inputs, inputs)); }

NamedTensors CompiledModel::Run(const NamedTensors& inputs, const RunOptions& options) const {
  std::vector<Tensor> matched = MatchInputs(impl_->inputs, inputs);
  const std::shared_ptr<Variant> variant = impl_->VariantFor(matched);
  std::unique_ptr<Variant::Call> call = impl_->BeginCall(*variant);
  variant->CheckSizes(matched, *call);
  NamedTensors outputs = Interpret(variant->plan, call->frame, std::move(matched), options);
  impl_->EndCall(*variant, std::move(call));
  return outputs;
}

}  // namespace pirlift
