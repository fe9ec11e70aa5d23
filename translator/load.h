#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "ir/core/program.h"
#include "ir/shape/input_symbols.h"
#include "translator/weights/stored_weights.h"

namespace pirlift {

struct LoadOptions {
  enum class Weights : uint8_t { kRequired, kIfPresent, kNone };

  Weights weights = Weights::kRequired;
  std::filesystem::path params;  // where the weights are, if not beside the model
  std::vector<ShapeRequest> shapes;
  std::function<void(Program&)> prune;                                   // the weights that this drops are not required
  std::function<Program::Weights(const DeclaredWeights&)> read_weights;  // in place of any file
};

// Reads a model in any format, told apart by content. `model` is a file, a prefix or a folder.
Program LoadProgram(const std::filesystem::path& model, const LoadOptions& options = {});
Program LoadProgram(const MappedFile& file, const LoadOptions& options);

}  // namespace pirlift
