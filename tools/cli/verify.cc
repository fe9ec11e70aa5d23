#include "tools/cli/shared_flags.h"
#include "tools/cli/verification.h"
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
               {"--sizes", "Without inputs, at how many seeded sizes to compare; 3 by default", &sizes_},
               {"--rtol", "The relative tolerance; 1e-3 by default, and 3e-2 for 16-bit floats", &tolerance_.relative},
               {"--atol", "The absolute tolerance; 1e-6 by default", &tolerance_.absolute},
               {"--json", "Print JSON", &json_}} +
           inputs_.Flags() + device_.Flags();
  }

  int Run() override {
    Require(expected_.empty() || other_.empty(), "give either another model or --expected, not both");
    Require(sizes_ > 0, "--sizes must be at least 1");
    const CompiledModel model(model_.Load(), device_.options);
    Verification verification(tolerance_);
    if (!expected_.empty()) {
      Require(inputs_.given() || model.program().inputs().empty(),
              "--expected needs the inputs that gave those outputs: add --inputs");
      verification.CompareWithExpected({Quoted(model_.model), model}, inputs_.Read(model.program()),
                                       ReadNpz(expected_));
    } else if (other_.empty()) {
      CompareDevices(model, verification);
    } else {
      CompareModels(model, verification);
    }
    Print(json_ ? verification.ToJson() : verification.ToText());
    return verification.agrees() ? 0 : 1;
  }

 private:
  std::vector<NamedTensors> Trials(const Program& program) const {
    return inputs_.given() ? std::vector{inputs_.Read(program)} : SeededTrials(program, sizes_);
  }

  void CompareDevices(const CompiledModel& model, Verification& verification) const {
    Require(device_.options.device != "reference",
            "there is nothing to compare: give another model, another --device, or --expected");
    const CompiledModel reference(model.program().Clone(), {"reference", device_.options.threads});
    for (const NamedTensors& inputs : Trials(model.program())) {
      verification.CompareDevices({device_.options.device, model}, {"reference", reference}, inputs);
    }
  }

  void CompareModels(const CompiledModel& model, Verification& verification) const {
    const CompiledModel other(ModelFlags{other_, other_params_, model_.shapes}.Load(), device_.options);
    for (const NamedTensors& inputs : Trials(model.program())) {
      verification.CompareModels({Quoted(other_), other}, {Quoted(model_.model), model}, inputs);
    }
  }

  ModelFlags model_;
  InputFlags inputs_;
  DeviceFlags device_;
  std::string other_;
  std::string other_params_;
  std::string expected_;
  Tolerance tolerance_;
  int sizes_ = 3;
  bool json_ = false;
};

const CommandTable kCommands = {{"verify", "Compare two models, two devices, or a model with saved outputs",
                                 "model.pdmodel converted/model.json", MakeCommand<VerifyCommand>}};

}  // namespace
}  // namespace pirlift
