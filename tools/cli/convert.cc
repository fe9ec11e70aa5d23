#include <cstdio>

#include "ir/core/printer.h"
#include "tools/cli/edit_flags.h"
#include "translator/save.h"

namespace pirlift {
namespace {

class ConvertCommand : public Command {
 public:
  std::vector<Flag> Flags() override {
    return model_.Flags() +
           std::vector<Flag>{{"-o,--output", "The file to write; without it, the text IR is printed", &output_},
                             {"--no-weights", "Convert the program alone", &no_weights_}} +
           edits_.Flags();
  }

  int Run() override {
    const Program program =
        edits_.LoadEdited(model_, no_weights_ ? LoadOptions::Weights::kNone : LoadOptions::Weights::kRequired);
    FailOnBlockers(program.Blockers(), "be converted");
    if (output_.empty()) {
      Print(PrintProgram(program));
      std::fputs(edits_.report().c_str(), stderr);
    } else {
      SaveProgram(program, output_, {.weights = !no_weights_});
      Print(edits_.report());
    }
    return 0;
  }

 private:
  ModelFlags model_;
  EditFlags edits_;
  std::string output_;
  bool no_weights_ = false;
};

const CommandTable kCommands = {{"convert", "Write a model in another format, or edit it",
                                 "model.pdmodel -o out/model.pir", MakeCommand<ConvertCommand>}};

}  // namespace
}  // namespace pirlift
