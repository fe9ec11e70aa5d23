#include "tools/tasks/saving.h"

#include "absl/strings/str_format.h"
#include "tools/tasks/verification.h"
#include "translator/encode.h"
#include "translator/load.h"
#include "translator/save.h"
#include "translator/weights/records.h"

namespace pirlift {
namespace {

namespace fs = std::filesystem;

constexpr int kVerifiedSizes = 2;

const Operation* FirstMissingWeight(const Program& program) {
  for (const Operation* weight : program.Find("builtin.parameter")) {
    if (!program.weights().contains(NameOf(*weight))) return weight;
  }
  return nullptr;
}

std::optional<Release> ReleaseOf(std::string_view paddle) {
  return paddle.empty() ? std::nullopt : std::optional(ParseRelease(paddle));
}

}  // namespace

void RequireWeights(const Program& program, std::string_view action) {
  if (const Operation* missing = FirstMissingWeight(program)) {
    Fail("the model cannot ", action, ", since its weight ", Quoted(NameOf(*missing)), " was not loaded");
  }
}

std::string SaveModel(const Program& program, const fs::path& path, const WriteOptions& options) {
  const bool drawing = path.extension() == ".dot";
  Require(!options.verify || (!options.no_weights && !drawing),
          "--verify needs the weights, and an output that can run");
  if (!options.no_weights && !drawing) RequireWeights(program, "be saved without --no-weights");
  SaveOptions save{.release = ReleaseOf(options.paddle), .overwrite = options.force, .weights = !options.no_weights};
  Verification verification;
  if (options.verify) {
    save.check = [&](const fs::path& written, const fs::path& weights) {
      const CompiledModel before(program.Clone(), {});
      const CompiledModel after(LoadProgram(written, {.params = weights}), {});
      for (const NamedTensors& inputs : SeededTrials(program, kVerifiedSizes)) {
        verification.CompareModels({"the output", after}, {"the input", before}, inputs);
      }
      if (!verification.agrees()) Unsupported("the converted model was not kept.\n", verification.ToText());
    };
  }
  SaveProgram(program, path, save);
  if (!options.verify) return "";
  return absl::StrFormat("verified: the largest relative error is %.2g", verification.LargestRelativeError());
}

std::pair<std::string, std::string> SaveToMemory(const Program& program, const fs::path& path,
                                                 std::string_view paddle) {
  EncodedProgram encoded = EncodeProgram(program, path, ReleaseOf(paddle));
  if (FirstMissingWeight(program) != nullptr) encoded.weights.clear();
  std::string weights;
  for (const auto& [name, tensor] : encoded.weights) {
    weights += RecordHeader(tensor);
    weights.append(reinterpret_cast<const char*>(tensor.bytes()), tensor.byte_size());
  }
  return {std::move(encoded.program), std::move(weights)};
}

}  // namespace pirlift
