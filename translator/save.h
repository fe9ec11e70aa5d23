#pragma once

#include <filesystem>

#include "ir/core/program.h"

namespace pirlift {

struct SaveOptions {
  bool weights = true;
};

// Writes the format that the extension of `path` names, and the weights to its stem + ".pdiparams". It leaves nothing
// behind if it fails, and never changes the files that the program was read from.
void SaveProgram(const Program& program, const std::filesystem::path& path, const SaveOptions& options = {});

}  // namespace pirlift
