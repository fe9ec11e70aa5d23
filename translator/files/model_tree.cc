#include "translator/files/model_tree.h"

#include <algorithm>

#include "ir/core/error.h"
#include "translator/files/file_kind.h"
#include "translator/files/locate.h"
#include "translator/files/mapped_file.h"
#include "translator/files/output_file.h"

namespace pirlift {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> FilesInTree(const fs::path& root, const fs::path& skipped) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(root, error), end; !error && entry != end; entry.increment(error)) {
    std::error_code ignored;
    if (entry->is_regular_file(ignored)) {
      files.push_back(entry->path());
    } else if (entry->path().filename().string().starts_with('.') || fs::equivalent(entry->path(), skipped, ignored)) {
      entry.disable_recursion_pending();
    }
  }
  if (error) Fail("cannot list ", Quoted(root.string()), ": ", error.message());
  std::ranges::sort(files);
  return files;
}

// Weights in a file for each variable can have any name.
bool IsWeightsFile(const fs::path& path, std::string_view bytes) {
  return path.extension() == ".pdiparams" || path.string().ends_with(".pdiparams.info") || StartsLikeWeights(bytes);
}

}  // namespace

std::vector<fs::path> ModelsInTree(const fs::path& root, const fs::path& skipped) {
  std::vector<fs::path> models = FilesInTree(root, skipped);
  std::erase_if(models, [](const fs::path& file) { return !IsModelFile(file); });
  return models;
}

int64_t CopySideFiles(const fs::path& root, const fs::path& target, bool overwrite) {
  int64_t copied = 0;
  for (const fs::path& path : FilesInTree(root, target)) {
    const fs::path copy = target / path.lexically_relative(root);
    if (std::error_code ignored; IsModelFile(path) || (!overwrite && fs::exists(copy, ignored))) continue;
    const MappedFile file(path);
    if (IsWeightsFile(path, file.bytes())) continue;
    OutputFile output(copy);
    output.Write(file.bytes());
    output.Commit();
    ++copied;
  }
  return copied;
}

}  // namespace pirlift
