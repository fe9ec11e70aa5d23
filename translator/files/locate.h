#pragma once

#include <filesystem>
#include <vector>

namespace pirlift {

// Going by its name and, for JSON, its first keys.
bool IsModelFile(const std::filesystem::path& file);

// The program files directly in `folder`, going by their names, sorted.
std::vector<std::filesystem::path> ModelsInFolder(const std::filesystem::path& folder);

// The program file that `model` stands for: itself, a prefix, or a folder that holds one model.
std::filesystem::path LocateModel(const std::filesystem::path& model);

}  // namespace pirlift
