#include "translator/save.h"

#include <cstring>

#include "translator/encode.h"
#include "translator/files/locate.h"
#include "translator/load.h"
#include "translator/weights/records.h"

namespace pirlift {
namespace {

namespace fs = std::filesystem;

bool AlreadyHolds(const fs::path& file, const Program::Weights& weights) {
  const auto same = [](const Tensor& a, const Program::Weights::value_type& weight) {
    const Tensor& b = weight.second;
    return a.dtype() == b.dtype() && a.shape() == b.shape() && a.lod() == b.lod() &&
           (a.size() == 0 || std::memcmp(a.bytes(), b.bytes(), a.byte_size()) == 0);
  };
  try {
    return std::ranges::equal(ReadTensorRecords(file), weights, same);
  } catch (const Error&) {
    return false;
  }
}

void RequireReplaceable(const fs::path& path, const SaveOptions& options) {
  Require(options.overwrite || !Exists(path), Quoted(path.string()), " exists; give --force to replace it");
}

bool DeclaresWeights(const fs::path& model) {
  bool declares = false;
  const auto stop = [&](const DeclaredWeights&) -> Program::Weights {
    declares = true;
    Fail("the rest of it need not be read");
  };
  try {
    LoadProgram(model, {.read_weights = stop});
  } catch (const Error&) {
    return declares;
  }
  return false;
}

// Programs of one stem share a weights file, so changing it would leave the others beside weights that are not theirs.
void RequireNoOtherProgramReads(const fs::path& weights_path, const fs::path& output, const Origin& input,
                                const Program::Weights& weights) {
  if (weights.empty() && !Exists(weights_path)) return;
  for (const char* extension : {"", ".pdmodel", ".json", ".pir"}) {
    const fs::path other = fs::path(output).replace_extension(extension);
    const bool is_input = IsSameFile(other, input.path);
    if (other == output || !(is_input || IsModelFile(other)) || !DeclaresWeights(other)) continue;
    const fs::path own = LocateWeights(other, "");
    const bool elsewhere = own != weights_path && !fs::is_directory(own);
    if (elsewhere && (!other.has_extension() || AlreadyHolds(own, weights))) continue;
    Require(is_input && !Exists(weights_path) && AlreadyHolds(input.weights_path, weights),
            "the converted model needs other weights than ", Quoted(other.string()), is_input ? ", the input," : "",
            " and both would read ", Quoted(weights_path.string()), "; give the output another name or folder");
  }
}

}  // namespace

void SaveProgram(const Program& program, const fs::path& path, const SaveOptions& options) {
  const Origin& origin = program.origin();
  Require(!IsSameFile(path, origin.path) && !IsSameFile(path, origin.weights_path), "the output ",
          Quoted(path.string()), " is the input itself; choose another name");
  RequireReplaceable(path, options);
  const EncodedProgram encoded = EncodeProgram(program, path, options.release);
  OutputFile program_file(path);
  program_file.Write(encoded.program);
  program_file.Close();

  const fs::path weights_path = fs::path(path).replace_extension(".pdiparams");
  const bool shared = !encoded.weights.empty() && Exists(weights_path) && AlreadyHolds(weights_path, encoded.weights);
  Require(options.weights || path.extension() == ".dot" || !Exists(weights_path), Quoted(weights_path.string()),
          " would be taken for the output's weights, which it may not be; give the output another name or folder");
  if (shared || !options.weights || path.extension() == ".dot") {
    if (options.check) options.check(program_file.temporary(), shared ? weights_path : "");
    return program_file.Commit();
  }
  // With --params, the file beside the input is the input's even though it was not read.
  Require(!IsSameFile(weights_path, origin.weights_path) && !IsSameFile(weights_path, LocateWeights(origin.path, "")),
          "the converted model needs other weights than ", Quoted(weights_path.string()),
          " holds, and that file belongs to the input; give the output another name or folder");
  RequireNoOtherProgramReads(weights_path, path, origin, encoded.weights);
  RequireReplaceable(weights_path, options);
  OutputFile weights_file(weights_path);
  for (const auto& [name, tensor] : encoded.weights) WriteTensorRecord(tensor, weights_file);
  weights_file.Close();
  if (options.check) options.check(program_file.temporary(), encoded.weights.empty() ? "" : weights_file.temporary());
  OutputFile::CommitPair(program_file, weights_file);
}

}  // namespace pirlift
