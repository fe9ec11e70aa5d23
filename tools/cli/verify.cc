#include "tools/cli/shared_flags.h"
#include "tools/tasks/verification.h"
#include "translator/files/numpy.h"

namespace pirlift {
namespace {

class VerifyCommand : public Command {
 public:
  std::vector<Flag> Flags() override {
    return model_.Flags() +
           std::vector<Flag>{
               {"other", "The model to compare it with; without one, --device is compared with the reference device",
                &other_},
               {"--other-params", "The weights of the other model, if they are not beside it", &other_params_},
               {"--expected", "An .npz file with the outputs that real Paddle gave for the inputs", &expected_},
               {"--sizes", "Without inputs, at how many seeded sizes to compare; 3 by default", &request_.sizes},
               {"--rtol", "The relative tolerance; 1e-3 by default, and 3e-2 for 16-bit floats",
                &request_.tolerance.relative},
               {"--atol", "The absolute tolerance; 1e-6 by default", &request_.tolerance.absolute},
               {"--json", "Print JSON", &json_}} +
           inputs_.Flags() + device_.Flags();
  }

  int Run() override {
    Program program = model_.Load();
    request_.label = Quoted(model_.model);
    request_.other_label = Quoted(other_);
    request_.compile = device_.options;
    if (!other_.empty()) request_.other = ModelFlags{other_, other_params_, model_.shapes}.Load();
    if (!expected_.empty()) request_.expected = ReadNpz(expected_);
    if (inputs_.given()) request_.inputs = inputs_.Read(program);
    const Verification verification = VerifyModel(std::move(program), std::move(request_));
    Print(json_ ? verification.ToJson() : verification.ToText());
    return verification.agrees() ? 0 : 1;
  }

 private:
  ModelFlags model_;
  InputFlags inputs_;
  DeviceFlags device_;
  std::string other_;
  std::string other_params_;
  std::string expected_;
  VerifyRequest request_;
  bool json_ = false;
};

const CommandTable kCommands = {{"verify", "Compare two models, two devices, or a model with saved outputs",
                                 "model.pdmodel converted/model.json", MakeCommand<VerifyCommand>}};

}  // namespace
}  // namespace pirlift
