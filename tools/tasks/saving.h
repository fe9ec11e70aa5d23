#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "ir/core/program.h"
#include "pirlift/options.h"

namespace pirlift {

// Fails unless all the weights are loaded. `action` is what needs them: "run".
void RequireWeights(const Program& program, std::string_view action);

// Returns a line on what `verify` found, or nothing without it.
std::string SaveModel(const Program& program, const std::filesystem::path& path, const WriteOptions& options);

// The bytes of the program and of the weights, had they been saved to `path`. No weights unless all are loaded.
std::pair<std::string, std::string> SaveToMemory(const Program& program, const std::filesystem::path& path,
                                                 std::string_view paddle);

}  // namespace pirlift
