#include <cmath>
#include <numeric>

#include "absl/strings/str_format.h"
#include "tools/cli/shared_flags.h"
#include "translator/files/numpy.h"

namespace pirlift {
namespace {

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
           std::vector<Flag>{{"-o,--output", "The .npz file to write; without it, a summary is printed", &output_}};
  }

  int Run() override {
    const CompiledModel model(model_.Load(), device_.options);
    const NamedTensors outputs = model.Run(inputs_.Read(model.program()));
    if (output_.empty()) {
      for (const Operation* fetch : model.program().outputs())
        Print(Summary(NameOf(*fetch), outputs.at(NameOf(*fetch))));
    } else {
      WriteNpz(outputs, output_);
    }
    return 0;
  }

 private:
  ModelFlags model_;
  InputFlags inputs_;
  DeviceFlags device_;
  std::string output_;
};

const CommandTable kCommands = {
    {"run", "Run a model", "model.pdmodel --inputs in.npz -o out.npz", MakeCommand<RunCommand>}};

}  // namespace
}  // namespace pirlift
