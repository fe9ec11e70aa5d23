#include "ir/core/text.h"
#include "kernels/executor/thread_pool.h"
#include "kernels/xpu/accelerator.h"
#include "tools/cli/command.h"

namespace pirlift {
namespace {

class DevicesCommand : public Command {
 public:
  std::vector<Flag> Flags() override { return {}; }

  int Run() override {
    Print(Text("cpu        ", DefaultThreadCount(), " threads\nreference  the plain interpreter\n"));
    const auto& [found, missing] = xpu::FindAccelerators();
    for (size_t i = 0; i < found.size(); ++i) Print(Text("xpu:", i, "      ", found[i]->driver().Describe(), '\n'));
    for (const std::string& reason : missing) Print(Text("not found  ", reason, '\n'));
    return 0;
  }
};

const CommandTable kCommands = {
    {"devices", "List what --device can name on this machine", "", MakeCommand<DevicesCommand>}};

}  // namespace
}  // namespace pirlift
