#include "translator/save.h"

#include "ir/core/dot.h"
#include "ir/core/printer.h"
#include "translator/files/mapped_file.h"
#include "translator/files/output_file.h"
#include "translator/weights/records.h"

namespace pirlift {
namespace {

namespace fs = std::filesystem;

bool IsSameFile(const fs::path& a, const fs::path& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

std::string Encode(const Program& program, const fs::path& path) {
  if (path.extension() == ".pir") return PrintProgram(program);
  if (path.extension() == ".dot") return PrintDot(program);
  Fail("the extension of ", Quoted(path.string()), " names no format; use .pir or .dot");
}

}  // namespace

void SaveProgram(const Program& program, const fs::path& path, const SaveOptions& options) {
  Require(!IsSameFile(path, program.origin().path), Quoted(path.string()), " is the model that is being read");
  OutputFile model(path);
  model.Write(Encode(program, path));
  if (!options.weights || path.extension() == ".dot") return model.Commit();

  const fs::path weights_path = fs::path(path).replace_extension(".pdiparams");
  OutputFile weights(weights_path);
  for (const auto& [name, tensor] : program.weights()) WriteTensorRecord(tensor, weights);
  if (!IsSameFile(weights_path, program.origin().weights_path)) return OutputFile::CommitPair(model, weights);
  weights.Close();
  Require(MappedFile(weights.temporary()).bytes() == MappedFile(weights_path).bytes(), Quoted(weights_path.string()),
          " holds the weights of the model that is being read, and the new model's differ; give it another stem");
  model.Commit();
}

}  // namespace pirlift
