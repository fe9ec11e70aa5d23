#include "ir/core/printer.h"
#include "tools/api/internals.h"
#include "tools/tasks/edits.h"
#include "tools/tasks/report.h"
#include "tools/tasks/runner.h"
#include "tools/tasks/saving.h"
#include "translator/files/locate.h"

namespace pirlift {

struct Model::Impl {
  Program program;
  std::optional<MappedFile> file;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

struct Predictor::Impl {
  Impl(const Model& model, std::optional<MappedFile> file, const PredictorOptions& options)
      : inputs(model.inputs()),
        outputs(model.outputs()),
        runner(Internals::ProgramOf(model).Clone(), std::move(file), ToCompileOptions(options)) {}

  std::vector<Port> inputs;
  std::vector<Port> outputs;
  Runner runner;
};

namespace {

std::vector<Port> PublicPorts(const std::vector<Operation*>& ops, const Program& program) {
  std::vector<Port> ports;
  for (const auto& [name, type] : PortsOf(ops, program.constraints())) ports.push_back({ToArrayType(type), name});
  return ports;
}

LoadOptions ToLoadOptions(const ReadOptions& options) {
  using Weights = LoadOptions::Weights;
  return {.weights = options.weights == WeightsPolicy::kRequired ? Weights::kRequired
                     : options.weights == WeightsPolicy::kNone   ? Weights::kNone
                                                                 : Weights::kIfPresent,
          .params = options.params,
          .shapes = ParseShapes(options.shapes)};
}

Model ReadModel(const MappedFile& file, const LoadOptions& options) {
  return Internals::ModelOf(LoadProgram(file, options), options.shapes.empty() ? std::optional(file) : std::nullopt);
}

}  // namespace

const char* Version() { return PIRLIFT_VERSION; }

Model Internals::ModelOf(Program program, std::optional<MappedFile> file) {
  std::vector<Port> inputs = PublicPorts(program.inputs(), program);
  std::vector<Port> outputs = PublicPorts(program.outputs(), program);
  return Model(std::make_shared<Model::Impl>(
      Model::Impl{std::move(program), std::move(file), std::move(inputs), std::move(outputs)}));
}

const Program& Internals::ProgramOf(const Model& model) { return model.impl_->program; }

CompileOptions ToCompileOptions(const PredictorOptions& options) {
  return {.device = options.device,
          .threads = options.threads,
          .no_fallback = options.no_fallback,
          .max_memory = options.max_memory,
          .timeout = options.timeout,
          .precision = options.precision};
}

absl::StatusOr<Model> Model::Load(const std::filesystem::path& path, const ReadOptions& options) {
  return Guarded([&] {
    // Save must still know the files that it may not replace after the process has changed its folder.
    LoadOptions load = ToLoadOptions(options);
    if (!load.params.empty()) load.params = std::filesystem::absolute(load.params);
    return ReadModel(MappedFile(std::filesystem::absolute(LocateModel(path))), load);
  });
}

absl::StatusOr<Model> Model::FromBytes(ModelBytes bytes, const ReadOptions& options) {
  return Guarded([&] {
    Require(options.params.empty(), "a model from memory takes its weights from memory too, not from --params");
    const MappedFile weights("<weights in memory>", std::move(bytes.weights));
    LoadOptions load = ToLoadOptions(options);
    load.read_weights = [&](const DeclaredWeights& declared) {
      if (!weights.bytes().empty()) return ReadCombinedWeights(weights, declared);
      Require(options.weights != WeightsPolicy::kRequired, "the program has ", declared.size(),
              " weights, and no bytes are given for them");
      return Program::Weights();
    };
    return ReadModel(MappedFile("<program in memory>", std::move(bytes.program)), load);
  });
}

const std::vector<Port>& Model::inputs() const { return impl_->inputs; }
const std::vector<Port>& Model::outputs() const { return impl_->outputs; }
std::string Model::ToText() const { return PrintProgram(impl_->program); }

absl::StatusOr<Inspection> Model::Inspect(const InspectOptions& options) const {
  return Guarded([&] {
    const Report report(impl_->program, options);
    Inspection inspection{.constraints = report.rules, .text = report.ToText(), .json = report.ToJson()};
    for (const Report::Blocker& blocker : report.blockers) inspection.blockers.push_back(blocker.what);
    return inspection;
  });
}

absl::StatusOr<Model> Model::Edit(const Edits& edits) const {
  return Guarded([&] { return Internals::ModelOf(Edited(impl_->program.Clone(), edits).program); });
}

absl::Status Model::Save(const std::filesystem::path& path, const WriteOptions& options) const {
  return Guarded([&] { SaveModel(impl_->program, path, options); });
}

absl::StatusOr<ModelBytes> Model::ToBytes(Format format, std::string_view paddle) const {
  constexpr std::array<std::string_view, 4> kNames = {"model.json", "model.pdmodel", "model.pir", "model.dot"};
  return Guarded([&] {
    auto [program, weights] = SaveToMemory(impl_->program, kNames.at(static_cast<size_t>(format)), paddle);
    return ModelBytes{std::move(program), std::move(weights)};
  });
}

absl::StatusOr<Predictor> Model::Compile(const PredictorOptions& options) const {
  return Guarded([&] {
    RequireWeights(impl_->program, "run");
    return Predictor(std::make_shared<Predictor::Impl>(*this, impl_->file, options));
  });
}

absl::StatusOr<std::vector<Array>> Predictor::Run(const std::vector<Array>& inputs) const {
  return Guarded([&] {
    const NamedTensors results = impl_->runner.Run(BorrowTensors(inputs, impl_->inputs));
    std::vector<Array> outputs;
    outputs.reserve(impl_->outputs.size());
    for (const Port& port : impl_->outputs) {
      // The caller may write to it or keep it, so it cannot be an input, a weight or another output.
      const Tensor& tensor = results.at(port.name);
      outputs.push_back(tensor.storage().use_count() == 1 ? ToArray(port.name, tensor)
                                                          : ToArray(port.name, tensor.Clone()));
    }
    return outputs;
  });
}

absl::Status Convert(const std::filesystem::path& source, const std::filesystem::path& target,
                     const ConvertOptions& options) {
  return Guarded([&] {
    SaveModel(LoadEdited(source, options.params, !options.write.no_weights, options.edits).program, target,
              options.write);
  });
}

}  // namespace pirlift
