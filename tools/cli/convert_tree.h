#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace pirlift {

struct TreeConversion {
  std::filesystem::path source;
  std::filesystem::path target;
  std::string extension;
  std::string stem;  // of every output; empty to keep each model's own
  bool overwrite = false;
  // Converts one model, and returns a few words on it or throws.
  std::function<std::string(const std::filesystem::path& model, const std::filesystem::path& output)> convert;
};

// Converts every model under a folder, going on past failures, copies the side files and prints a table. Returns the
// exit status of the worst failure.
int ConvertTree(const TreeConversion& tree);

}  // namespace pirlift
