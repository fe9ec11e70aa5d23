// Cutting, reshaping, simplifying and renaming a model.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "ir/shape/input_symbols.h"
#include "pirlift/options.h"
#include "translator/load.h"

namespace pirlift {

// Each is "[NAME=]1,3,H,W".
std::vector<ShapeRequest> ParseShapes(const std::vector<std::string>& shapes);
// Each is "OLD=NEW".
std::map<std::string, std::string> ParseRenames(const std::vector<std::string>& renames);

struct EditedProgram {
  Program program;
  std::string report;  // what simplifying changed, for people
};

EditedProgram Edited(Program program, const Edits& edits);
// The same for a file, which is translated for the new shapes and needs only the weights that a cut keeps.
EditedProgram LoadEdited(const std::filesystem::path& model, const std::filesystem::path& params, bool with_weights,
                         const Edits& edits);

}  // namespace pirlift
