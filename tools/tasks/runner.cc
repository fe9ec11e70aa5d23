#include "tools/tasks/runner.h"

#include "translator/load.h"

namespace pirlift {
namespace {

bool Accepts(const CompiledModel& model, const NamedTensors& inputs) {
  try {
    model.Prepare(inputs);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

struct Runner::Fitted {
  Fitted(const MappedFile& file, const LoadOptions& load, const CompileOptions& options)
      : shapes(load.shapes), model(LoadProgram(file, load), options) {}

  std::vector<ShapeRequest> shapes;
  CompiledModel model;
};

NamedTensors Runner::Run(const NamedTensors& inputs, const RunOptions& options) const {
  std::shared_ptr<const Fitted> fitted = LastFitted(inputs);
  if (fitted == nullptr) {
    try {
      return general_.Run(inputs, options);
    } catch (const Error& error) {
      // If no translation takes the inputs, the first error is the clearer one.
      if (!file_ || error.kind() == Error::Kind::kExhausted || Accepts(general_, inputs)) throw;
      fitted = Fit(inputs);
      if (fitted == nullptr) throw;
    }
  }
  return fitted->model.Run(inputs, options);
}

std::shared_ptr<const Runner::Fitted> Runner::LastFitted(const NamedTensors& inputs) const {
  const auto is_given = [&](const ShapeRequest& request) {
    const auto given = inputs.find(request.input);
    return given != inputs.end() && SameShape(ToShape(given->second.shape()), request.shape);
  };
  const std::lock_guard lock(mutex_);
  return last_ != nullptr && std::ranges::all_of(last_->shapes, is_given) ? last_ : nullptr;
}

std::shared_ptr<const Runner::Fitted> Runner::Fit(const NamedTensors& inputs) const {
  LoadOptions load;
  for (const Operation* input : program().inputs()) {
    const auto given = inputs.find(NameOf(*input));
    if (given == inputs.end()) return nullptr;
    // A variable that an op overwrites is declared in the shape that it has afterwards.
    const Type& declared = input->result()->type();
    if (given->second.rank() != declared.rank() && !declared.size().Is(given->second.size())) return nullptr;
    load.shapes.push_back({given->first, ToShape(given->second.shape())});
  }
  // Not from their files again, which may have been replaced since.
  load.read_weights = [&](const DeclaredWeights& declared) {
    Program::Weights weights = program().weights();
    std::erase_if(weights, [&](const auto& weight) { return !declared.contains(weight.first); });
    return weights;
  };
  try {
    auto fitted = std::make_shared<const Fitted>(*file_, load, options_);
    fitted->model.Prepare(inputs);
    const std::lock_guard lock(mutex_);
    return last_ = std::move(fitted);
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace pirlift
