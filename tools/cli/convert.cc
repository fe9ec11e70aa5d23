#include <cstdio>

#include "absl/strings/str_split.h"
#include "ir/core/printer.h"
#include "tools/cli/convert_tree.h"
#include "tools/cli/shared_flags.h"
#include "tools/tasks/edits.h"
#include "tools/tasks/saving.h"
#include "translator/targets/release.h"

namespace pirlift {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> SplitNames(const std::vector<std::string>& lists) {
  std::vector<std::string> names;
  for (const std::string& list : lists) {
    for (const auto name : absl::StrSplit(list, ',')) names.emplace_back(name);
  }
  return names;
}

class ConvertCommand : public Command {
 public:
  std::vector<Flag> Flags() override {
    return model_.Flags() +
           std::vector<Flag>{
               {"-o,--output",
                "The file to write: .json (PIR), .pdmodel (legacy), .pir (text) or .dot; without it, the text IR is "
                "printed",
                &output_},
               {"--paddle", "The oldest release that must load it: 3.0 (the default) to 3.3 for PIR, 2.6 for legacy",
                &write_.paddle},
               {"--to", "pir or legacy: convert every model in and under a folder, into the folder that -o names",
                &tree_format_},
               {"--name", "With --to, the stem of every output, such as inference", &tree_stem_},
               {"--verify", "Keep the output only if it computes what the model does, on seeded inputs",
                &write_.verify},
               {"--no-weights", "Convert the program alone", &write_.no_weights},
               {"-f,--force", "Replace files that exist", &write_.force},
               {"--inputs", "NAME,...: cut the model so that these tensors are fed to it", &edits_.inputs},
               {"--outputs", "NAME,...: cut the model so that it gives these tensors, and drop the rest",
                &edits_.outputs},
               {"--rename", "OLD=NEW: rename an input or output", &renames_},
               {"--simplify", "Fold constants and batch norm, and remove dead and repeated ops", &edits_.simplify}};
  }

  int Run() override {
    Require(!write_.verify || !output_.empty(), "--verify needs an output");
    edits_.inputs = SplitNames(edits_.inputs);
    edits_.outputs = SplitNames(edits_.outputs);
    edits_.shapes = model_.shapes;
    edits_.renames = ParseRenames(renames_);
    if (!tree_format_.empty()) return RunOnTree();
    Require(tree_stem_.empty(), "--name goes with --to; for one model, -o gives the name");
    const auto [program, report] = Load(model_.model);
    // The text IR can hold what does not run. Writing for Paddle fails on these, and lists them with its own.
    if (output_.empty() || output_.ends_with(".pir")) {
      for (const std::string& blocker : program.Blockers()) std::fprintf(stderr, "cannot run: %s\n", blocker.c_str());
    }
    if (output_.empty()) {
      Print(PrintProgram(program));
      std::fputs(report.c_str(), stderr);
    } else {
      const std::string verdict = SaveModel(program, output_, write_);
      Print(report + (verdict.empty() ? "" : verdict + '\n'));
    }
    return 0;
  }

 private:
  EditedProgram Load(const fs::path& model) const {
    return LoadEdited(model, model_.params, !write_.no_weights, edits_);
  }

  int RunOnTree() {
    Require(tree_format_ == "pir" || tree_format_ == "legacy", "--to takes pir or legacy, not ", Quoted(tree_format_));
    Require(!output_.empty() && model_.params.empty(), "--to needs a folder after -o, and takes no --params");
    Require(!tree_stem_.contains('/'), "--name is a file's stem, not a path");
    if (!write_.paddle.empty()) ParseRelease(write_.paddle);
    const auto convert = [&](const fs::path& model, const fs::path& output) {
      return SaveModel(Load(model).program, output, write_);
    };
    return ConvertTree(
        {model_.model, output_, tree_format_ == "pir" ? ".json" : ".pdmodel", tree_stem_, write_.force, convert});
  }

  ModelFlags model_;
  Edits edits_;
  WriteOptions write_;
  std::vector<std::string> renames_;
  std::string output_;
  std::string tree_format_;
  std::string tree_stem_;
};

const CommandTable kCommands = {{"convert", "Write a model, or a folder of them, in another format, or edit it",
                                 "model.pdmodel -o out/model.json", MakeCommand<ConvertCommand>}};

}  // namespace
}  // namespace pirlift
