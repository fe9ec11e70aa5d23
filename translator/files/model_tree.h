// A folder tree of models, as model zoos and deployments have them.
#pragma once

#include <filesystem>
#include <vector>

namespace pirlift {

// The program files in and under `root`, sorted, leaving out the folder `skipped`. Links to folders are not followed.
std::vector<std::filesystem::path> ModelsInTree(const std::filesystem::path& root,
                                                const std::filesystem::path& skipped);

// Copies the files in and under `root` that are neither programs nor weights, such as infer_cfg.yml and dictionaries,
// to the same places under `target`. A file that is there already stays unless `overwrite`. Returns how many it copied.
int64_t CopySideFiles(const std::filesystem::path& root, const std::filesystem::path& target, bool overwrite);

}  // namespace pirlift
