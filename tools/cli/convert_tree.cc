#include "tools/cli/convert_tree.h"

#include <unistd.h>

#include <cstdio>
#include <map>

#include "ir/core/error.h"
#include "tools/cli/command.h"
#include "tools/tasks/columns.h"
#include "translator/files/model_tree.h"

namespace pirlift {
namespace {

namespace fs = std::filesystem;

// Drawn only on a terminal, and wiped when all is done.
void ShowProgress(size_t done, size_t total, const std::string& current) {
  if (isatty(STDERR_FILENO) == 0) return;
  constexpr size_t kWidth = 24;
  const size_t filled = kWidth * done / total;
  const std::string bar = Text('[', std::string(filled, '#'), std::string(kWidth - filled, '.'), "] ", done, '/', total,
                               ' ', current.substr(0, 40));
  std::fprintf(stderr, "\r\033[K%s", done < total ? bar.c_str() : "");
}

fs::path OutputFor(const TreeConversion& tree, const fs::path& relative) {
  const std::string own_stem = relative.filename() == "__model__" ? "model" : relative.stem().string();
  return tree.target / relative.parent_path() / ((tree.stem.empty() ? own_stem : tree.stem) + tree.extension);
}

}  // namespace

int ConvertTree(const TreeConversion& tree) {
  std::error_code ignored;
  Require(fs::is_directory(tree.source, ignored), "--to converts a folder of models, and ",
          Quoted(tree.source.string()), " is not a folder; for one model, the output's extension names the format");
  Require(!fs::equivalent(tree.source, tree.target, ignored), "the output must be another folder than the input");
  const std::vector<fs::path> models = ModelsInTree(tree.source, tree.target);
  Require(!models.empty(), "there is no model in or under ", Quoted(tree.source.string()));

  std::vector<Strings> rows = {{"model", "result", ""}};
  std::map<fs::path, std::string> sources;  // by output
  std::string reasons;
  int status = 0;
  for (const fs::path& model : models) {
    const fs::path relative = model.lexically_relative(tree.source);
    const std::string name = Quoted(relative.string());
    const fs::path output = OutputFor(tree, relative);
    ShowProgress(rows.size() - 1, models.size(), name);
    try {
      if (sources.contains(output))
        Fail("its output ", Quoted(output.string()), " is already that of ", sources[output]);
      rows.push_back({name, "converted", tree.convert(model, output)});
      sources[output] = name;
    } catch (const Error& error) {
      const bool blocked = error.kind() == Error::Kind::kBlocked;
      rows.push_back({name, blocked ? "blocked" : "failed", ""});
      reasons += Text("pirlift: ", name, ": ", error.what(), '\n');
      status = std::max(status, blocked ? 1 : 2);
    }
  }
  ShowProgress(models.size(), models.size(), "");
  std::fputs(reasons.c_str(), stderr);
  Print(Text(Columns(rows, "lll"), "Converted ", sources.size(), " of ", models.size(), " models.\n"));
  if (!sources.empty())
    Print(Text("Side files copied: ", CopySideFiles(tree.source, tree.target, tree.overwrite), '\n'));
  return status;
}

}  // namespace pirlift
