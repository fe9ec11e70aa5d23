#include <cstdio>

#include "absl/strings/str_format.h"
#include "ir/core/printer.h"
#include "tools/cli/convert_tree.h"
#include "tools/cli/edit_flags.h"
#include "tools/cli/verification.h"
#include "translator/save.h"

namespace pirlift {
namespace {

namespace fs = std::filesystem;

constexpr int kVerifiedSizes = 2;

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
                &release_},
               {"--to", "pir or legacy: convert every model in and under a folder, into the folder that -o names",
                &tree_format_},
               {"--name", "With --to, the stem of every output, such as inference", &tree_stem_},
               {"--verify", "Keep the output only if it computes what the model does, on seeded inputs", &verify_},
               {"--no-weights", "Convert the program alone", &no_weights_},
               {"-f,--force", "Replace files that exist", &force_}} +
           edits_.Flags();
  }

  int Run() override {
    Require(!verify_ || (!no_weights_ && !output_.empty() && !output_.ends_with(".dot")),
            "--verify needs the weights, and an output that can run");
    if (!tree_format_.empty()) return RunOnTree();
    Require(tree_stem_.empty(), "--name goes with --to; for one model, -o gives the name");
    if (output_.empty()) {
      Print(PrintProgram(Load(model_)));
      std::fputs(edits_.report().c_str(), stderr);
    } else {
      const std::string verdict = Save(Load(model_), output_);
      Print(edits_.report() + (verdict.empty() ? "" : verdict + '\n'));
    }
    return 0;
  }

 private:
  Program Load(const ModelFlags& model) {
    Program program =
        edits_.LoadEdited(model, no_weights_ ? LoadOptions::Weights::kNone : LoadOptions::Weights::kRequired);
    // The text IR can hold what does not run. Writing for Paddle fails on these, and lists them with its own.
    if (output_.empty() || output_.ends_with(".pir")) {
      for (const std::string& blocker : program.Blockers()) std::fprintf(stderr, "cannot run: %s\n", blocker.c_str());
    }
    return program;
  }

  // Returns what --verify found.
  std::string Save(const Program& program, const fs::path& output) const {
    SaveOptions options{.overwrite = force_, .weights = !no_weights_};
    if (!release_.empty()) options.release = ParseRelease(release_);
    Verification verification;
    if (verify_) {
      options.check = [&](const fs::path& written, const fs::path& weights) {
        const CompiledModel before(program.Clone(), {});
        const CompiledModel after(LoadProgram(written, {.params = weights}), {});
        for (const NamedTensors& inputs : SeededTrials(program, kVerifiedSizes)) {
          verification.CompareModels({"the output", after}, {"the input", before}, inputs);
        }
        if (!verification.agrees()) Unsupported("the converted model was not kept.\n", verification.ToText());
      };
    }
    SaveProgram(program, output, options);
    return verify_
               ? absl::StrFormat("verified: the largest relative error is %.2g", verification.LargestRelativeError())
               : "";
  }

  int RunOnTree() {
    Require(tree_format_ == "pir" || tree_format_ == "legacy", "--to takes pir or legacy, not ", Quoted(tree_format_));
    Require(!output_.empty() && model_.params.empty(), "--to needs a folder after -o, and takes no --params");
    Require(tree_stem_.find('/') == std::string::npos, "--name is a file's stem, not a path");
    if (!release_.empty()) ParseRelease(release_);
    const auto convert = [&](const fs::path& model, const fs::path& output) {
      return Save(Load({model.string(), "", model_.shapes}), output);
    };
    return ConvertTree(
        {model_.model, output_, tree_format_ == "pir" ? ".json" : ".pdmodel", tree_stem_, force_, convert});
  }

  ModelFlags model_;
  EditFlags edits_;
  std::string output_;
  std::string release_;
  std::string tree_format_;
  std::string tree_stem_;
  bool verify_ = false;
  bool no_weights_ = false;
  bool force_ = false;
};

const CommandTable kCommands = {{"convert", "Write a model, or a folder of them, in another format, or edit it",
                                 "model.pdmodel -o out/model.json", MakeCommand<ConvertCommand>}};

}  // namespace
}  // namespace pirlift
