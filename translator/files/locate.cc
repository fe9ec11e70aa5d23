#include "translator/files/locate.h"

#include <algorithm>
#include <fstream>

#include "ir/core/error.h"

namespace pirlift {
namespace {

namespace fs = std::filesystem;

// Folders hold other JSON too, such as configurations.
bool LooksLikePir(const fs::path& file) {
  std::string head(256, '\0');
  std::ifstream(file, std::ios::binary).read(head.data(), static_cast<std::streamsize>(head.size()));
  return head.find("\"base_code\"") != std::string::npos || head.find("\"regions\"") != std::string::npos;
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
  std::error_code ignored;
  const bool folder = fs::is_directory(model, ignored);
  if (!folder && fs::exists(model, ignored)) return model;
  std::vector<fs::path> candidates;
  if (folder) candidates = ModelsInFolder(model);
  for (const char* extension : {".pdmodel", ".json", ".pir"}) {
    if (const fs::path file = fs::path(model) += extension; IsModelFile(file)) candidates.push_back(file);
  }
  if (!candidates.empty()) return OnlyOne(candidates, model);
  if (folder)
    Fail("the folder ", Quoted(model.string()),
         " holds no .pdmodel, __model__, .json or .pir model; name the model's file");
  Fail("there is no file or folder ", Quoted(model.string()), ", and no model with that prefix");
}

}  // namespace pirlift
