#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace pirlift {

// Going by its name and, for JSON, its first keys.
bool IsModelFile(const std::filesystem::path& file);

// The program files directly in `folder`, going by their names, sorted.
std::vector<std::filesystem::path> ModelsInFolder(const std::filesystem::path& folder);

// The program file that `model` stands for: itself, a prefix, or a folder that holds one model.
std::filesystem::path LocateModel(const std::filesystem::path& model);

// The combined weights file of the program at `model`, or else the folder for its files of one variable each. `params`
// is the file or folder that the caller named, if any.
std::filesystem::path LocateWeights(const std::filesystem::path& model, const std::filesystem::path& params);

// For a folder that lacks what was looked for, a further sentence on what it has instead; or nothing.
std::string NoteOnContents(const std::filesystem::path& folder);

}  // namespace pirlift
