#include "tools/cli/shared_flags.h"
#include "tools/tasks/report.h"

namespace pirlift {
namespace {

class InspectCommand : public Command {
 public:
  std::vector<Flag> Flags() override {
    return model_.Flags() +
           std::vector<Flag>{{"--ops", "List every op with its shapes", &options_.ops},
                             {"--device", "With xpu, list the ops that would fall back to the CPU; no device is needed",
                              &options_.device},
                             {"--json", "Print JSON, for scripts", &json_}};
  }

  int Run() override {
    const Program program = model_.Load(LoadOptions::Weights::kIfPresent);
    const Report report(program, options_);
    Print(json_ ? report.ToJson() : report.ToText());
    return 0;
  }

 private:
  ModelFlags model_;
  InspectOptions options_;
  bool json_ = false;
};

const CommandTable kCommands = {{"inspect", "Show a model's inputs, outputs, rules on sizes, costs and blockers",
                                 "model.pdmodel --shape 1,3,224,224", MakeCommand<InspectCommand>}};

}  // namespace
}  // namespace pirlift
