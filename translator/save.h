#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "ir/core/program.h"
#include "translator/targets/release.h"

namespace pirlift {

struct SaveOptions {
  std::optional<Release> release;  // by default 3.0 for PIR, and 2.6 for legacy
  bool overwrite = false;
  bool weights = true;
  // Sees the finished files under temporary names, and throws to have them dropped. `weights` is empty if there are
  // none.
  std::function<void(const std::filesystem::path& program, const std::filesystem::path& weights)> check;
};

// Writes the format that the extension of `path` names (.json, .pdmodel, .pir or .dot), and the weights beside it.
// Either both appear or nothing changes, and the files that the program was read from never change.
void SaveProgram(const Program& program, const std::filesystem::path& path, const SaveOptions& options = {});

}  // namespace pirlift
