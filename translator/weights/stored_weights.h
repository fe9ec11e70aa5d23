// Finds a model's weights and matches them to the names that its program declares.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "ir/core/program.h"
#include "translator/files/mapped_file.h"

namespace pirlift {

struct DeclaredWeight {
  DType dtype;
  Ints shape;  // -1 for a size that is not known
};
// Sorted bytewise by name, which is the order of the records in a combined file.
using DeclaredWeights = std::map<std::string, DeclaredWeight>;

// `source` is a combined file, or a folder with a file for each variable, of which any may be absent. Fails if what is
// there is not what the program declares.
Program::Weights ReadStoredWeights(const std::filesystem::path& source, const DeclaredWeights& declared);
Program::Weights ReadCombinedWeights(const MappedFile& combined, const DeclaredWeights& declared);

// Writes a combined file, or a file for each variable if `target` is a folder or ends in a slash. `check` sees each
// path before anything is replaced, and throws to refuse it.
void WriteStoredWeights(const std::filesystem::path& target, const Program::Weights& weights,
                        const std::function<void(const std::filesystem::path&)>& check);

}  // namespace pirlift
