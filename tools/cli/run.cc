#include <cmath>
#include <numeric>

#include "absl/strings/str_format.h"
#include "tools/cli/shared_flags.h"
#include "tools/tasks/runner.h"
#include "translator/files/locate.h"
#include "translator/files/numpy.h"
#include "translator/files/output_file.h"
#include "translator/weights/stored_weights.h"

namespace pirlift {
namespace {

namespace fs = std::filesystem;

std::string Summary(const std::string& name, const Tensor& tensor) {
  std::string line = Text(Quoted(name), "  ", tensor);
  if (tensor.size() == 0) return line + '\n';
  const Reals values = tensor.ToReals();
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  absl::StrAppendFormat(&line, "  min %.6g  max %.6g  mean %.6g  first", *low, *high, mean);
  for (double value : values.Slice(0, 4)) absl::StrAppendFormat(&line, " %.6g", value);
  return line + '\n';
}

class RunCommand : public Command {
 public:
  std::vector<Flag> Flags() override {
    return model_.Flags() + inputs_.Flags() + device_.Flags() +
           std::vector<Flag>{
               {"-o,--output", "The .npz file to write; without it, a summary is printed", &output_},
               {"--steps", "How often to run a training program on these inputs; the outputs are the last step's",
                &steps_},
               {"--save-params", "Where to write the weights afterwards: a file, or FOLDER/ for a file each", &saved_},
               {"--force", "Let --save-params replace files that exist", &force_}};
  }

  int Run() override {
    Require(steps_ >= 1, "--steps must be at least 1");
    Require(saved_.empty() || saved_ != output_, "--save-params and --output must differ");
    const MappedFile file(LocateModel(model_.model));
    const Runner model(LoadProgram(file, model_.Options()), model_.shapes.empty() ? std::optional(file) : std::nullopt,
                       device_.options);
    RequireNotAnInput(output_, model.program());
    const NamedTensors inputs = inputs_.Read(model.program());
    State state;
    NamedTensors outputs;
    for (int step = 0; step < steps_; ++step) outputs = model.Run(inputs, {.state = &state});
    if (!saved_.empty()) SaveWeights(model.program(), state.weights);
    if (output_.empty()) {
      for (const Operation* fetch : model.program().outputs())
        Print(Summary(NameOf(*fetch), outputs.at(NameOf(*fetch))));
    } else {
      WriteNpz(outputs, output_);
    }
    return 0;
  }

 private:
  void RequireNotAnInput(const fs::path& path, const Program& program) const {
    for (const std::string& input : inputs_.Paths() + Strings{program.origin().path, program.origin().weights_path}) {
      Require(!IsSameFile(path, input), Quoted(path.string()), " is an input of this command; choose another name");
    }
  }

  void SaveWeights(const Program& program, const NamedTensors& updated) const {
    Require(!updated.empty(), "the program updates no weights, so --save-params has nothing new to write");
    Program::Weights weights(updated.begin(), updated.end());
    weights.insert(program.weights().begin(), program.weights().end());
    const fs::path folder =
        model_.params.empty() ? fs::absolute(program.origin().path).parent_path() : fs::path(model_.params);
    WriteStoredWeights(saved_, weights, [&](const fs::path& file) {
      if (!Exists(file)) return;
      RequireNotAnInput(file, program);
      std::error_code ignored;
      Require(!program.weights().contains(fs::relative(file, folder, ignored).string()), Quoted(file.string()),
              " holds a weight of the model itself; choose another place");
      Require(force_, Quoted(file.string()), " exists; give --force to replace it");
    });
  }

  ModelFlags model_;
  InputFlags inputs_;
  DeviceFlags device_;
  std::string output_;
  std::string saved_;
  int steps_ = 1;
  bool force_ = false;
};

const CommandTable kCommands = {
    {"run", "Run a model", "model.pdmodel --inputs in.npz -o out.npz", MakeCommand<RunCommand>}};

}  // namespace
}  // namespace pirlift
