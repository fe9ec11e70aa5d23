#include "kernels/executor/retyping.h"
#include "kernels/xpu/accelerator.h"
#include "kernels/xpu/placement.h"
#include "tools/cli/report.h"
#include "tools/cli/shared_flags.h"

namespace pirlift {
namespace {

class InspectCommand : public Command {
 public:
  std::vector<Flag> Flags() override {
    return model_.Flags() +
           std::vector<Flag>{
               {"--ops", "List every op with its shapes", &list_ops_},
               {"--device", "With xpu, list the ops that would fall back to the CPU; no device is needed", &device_},
               {"--json", "Print JSON, for scripts", &json_}};
  }

  int Run() override {
    GetDevice(device_);
    const Program program = model_.Load(LoadOptions::Weights::kIfPresent);
    const std::optional<Program> larger = PastUpperBounds(program);
    Report report(larger ? *larger : program, list_ops_);
    if (larger) report.other_ranks = program.constraints().Rules();
    if (xpu::NamesAccelerator(device_)) report.fallbacks = xpu::Fallbacks(program);
    Print(json_ ? report.ToJson() : report.ToText());
    return 0;
  }

 private:
  ModelFlags model_;
  std::string device_ = "cpu";
  bool list_ops_ = false;
  bool json_ = false;
};

const CommandTable kCommands = {{"inspect", "Show a model's inputs, outputs, rules on sizes, costs and blockers",
                                 "model.pdmodel --shape 1,3,224,224", MakeCommand<InspectCommand>}};

}  // namespace
}  // namespace pirlift
