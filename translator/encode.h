#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ir/core/program.h"
#include "translator/targets/release.h"

namespace pirlift {

struct EncodedProgram {
  std::string program;
  Program::Weights weights;  // to be written in this order
};

// In the format that the extension of `path` names.
EncodedProgram EncodeProgram(const Program& program, const std::filesystem::path& path, std::optional<Release> wanted);

// One line for each op that has no form in `release`.
std::vector<std::string> WriteBlockers(const Program& program, Release release);

}  // namespace pirlift
