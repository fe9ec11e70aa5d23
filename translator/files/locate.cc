#include "translator/files/locate.h"

#include <algorithm>
#include <fstream>
#include <optional>
#include <set>

#include "ir/core/error.h"
#include "ir/core/list.h"
#include "translator/files/file_kind.h"
#include "translator/files/mapped_file.h"
#include "translator/files/output_file.h"

namespace pirlift {
namespace {

namespace fs = std::filesystem;

// Folders hold other JSON too, such as configurations.
bool LooksLikePir(const fs::path& file) {
  std::string head(256, '\0');
  std::ifstream(file, std::ios::binary).read(head.data(), static_cast<std::streamsize>(head.size()));
  return head.contains("\"base_code\"") || head.contains("\"regions\"");
}

// A link that leads nowhere counts, so that reading it says so.
std::optional<fs::path> CombinedWeightsIn(const fs::path& folder, const fs::path& model) {
  std::vector<fs::path> names = {"__params__", "params"};
  // Fluid's "model" goes with those two, even beside the model.pdiparams that was converted from it.
  names.insert(model.has_extension() ? names.begin() : names.end(), model.filename().replace_extension(".pdiparams"));
  for (const fs::path& name : names) {
    if (std::error_code ignored; Exists(folder / name) && !fs::is_directory(folder / name, ignored))
      return folder / name;
  }
  return std::nullopt;
}

fs::path OnlyOne(const std::vector<fs::path>& candidates, const fs::path& model) {
  if (candidates.size() == 1) return candidates[0];
  std::string names;
  for (const fs::path& candidate : candidates)
    names += Text(names.empty() ? "" : ", ", Quoted(candidate.filename().string()));
  Fail(Quoted(model.string()), " could mean any of ", names, "; name one of those files");
}

}  // namespace

bool IsModelFile(const fs::path& file) {
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) return false;
  if (file.filename().string().starts_with("._")) return false;  // what macOS adds to archives
  return file.extension() == ".pdmodel" || file.extension() == ".pir" || file.filename() == "__model__" ||
         file.filename() == "model" || (file.extension() == ".json" && LooksLikePir(file));
}

std::vector<fs::path> ModelsInFolder(const fs::path& folder) {
  std::vector<fs::path> models;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (IsModelFile(entry.path())) models.push_back(entry.path());
  }
  if (error) Fail("cannot list ", Quoted(folder.string()), ": ", error.message());
  std::sort(models.begin(), models.end());
  return models;
}

fs::path LocateModel(const fs::path& model) {
  std::error_code error;
  const bool folder = fs::is_directory(model, error);
  if (!folder && (Exists(model) || error == std::errc::permission_denied)) return model;
  std::vector<fs::path> candidates;
  if (folder) candidates = ModelsInFolder(model);
  for (const char* extension : {".pdmodel", ".json", ".pir"}) {
    if (const fs::path file = fs::path(model) += extension; IsModelFile(file)) candidates.push_back(file);
  }
  if (!candidates.empty()) return OnlyOne(candidates, model);
  if (folder)
    Fail("the folder ", Quoted(model.string()),
         " holds no .pdmodel, __model__, .json or .pir model; name the model's file", NoteOnContents(model));
  if (const fs::path checkpoint = fs::path(model) += ".pdparams"; Exists(checkpoint)) return checkpoint;
  Fail("there is no file or folder ", Quoted(model.string()), ", and no model with that prefix");
}

fs::path LocateWeights(const fs::path& model, const fs::path& params) {
  std::error_code error;
  if (!params.empty())
    return fs::is_directory(params, error) ? CombinedWeightsIn(params, model).value_or(params) : params;
  if (const auto beside = CombinedWeightsIn(model.parent_path(), model)) return *beside;
  if (const fs::path target = fs::is_symlink(model, error) ? fs::canonical(model, error) : ""; !target.empty()) {
    if (const auto beside = CombinedWeightsIn(target.parent_path(), target)) return *beside;
  }
  return model.has_parent_path() ? model.parent_path() : ".";
}

std::string NoteOnContents(const fs::path& folder) {
  const Strings telling = {".pdparams", ".tar", ".tgz", ".gz", ".zip", ".onnx", ".nb", ".safetensors"};
  std::error_code ignored;
  for (const fs::path& entry : std::set<fs::path>(fs::directory_iterator(folder, ignored), {})) {
    try {
      if (fs::is_directory(entry, ignored) && !ModelsInFolder(entry).empty())
        return Text(". There is a model in ", Quoted(entry.string()));
      if (!telling.Contains(entry.extension())) continue;
      if (const auto kind = DescribeForeignFile(MappedFile(entry).bytes()))
        return Text(". ", Quoted(entry.string()), " is ", *kind);
    } catch (const Error&) {
      continue;  // What cannot be read tells nothing.
    }
  }
  return "";
}

}  // namespace pirlift
