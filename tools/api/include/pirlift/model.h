// Loading, inspecting, editing, saving and running models.
//
// Statuses: InvalidArgument for bad usage, a bad file or a bad input; Unimplemented for a sound model that needs
// something pirlift or the target lacks, with every blocker listed; ResourceExhausted past a limit of size, memory or
// time.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pirlift/options.h"
#include "pirlift/types.h"

namespace pirlift {

// Of the library that is linked, such as "0.1.0".
PIRLIFT_API const char* Version();

// A model compiled for a device. Any number of threads may call it at once, and copies share it.
class PIRLIFT_API Predictor {
 public:
  // The outputs, in the model's order. The inputs may have any sizes that the model's ops accept. Floats are converted
  // to a float32 or float64 input, and integers to another integer type if every value fits.
  absl::StatusOr<std::vector<Array>> Run(const std::vector<Array>& inputs) const;

 private:
  friend class Model;
  struct Impl;
  explicit Predictor(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<const Impl> impl_;
};

enum class Format : uint8_t { kPir, kLegacy, kText, kDot };

// The contents of a model's two files.
struct ModelBytes {
  std::string program;
  std::string weights = {};
};

// What `pirlift inspect` prints.
struct Inspection {
  // Whatever stops the model from running, or from being written in some format.
  std::vector<std::string> blockers;
  // Python conditions that the inputs' symbols must satisfy.
  std::vector<std::string> constraints;
  std::string text;
  std::string json;
};

// A translated program with its weights. It never changes, so copies are cheap and threads may share it.
class PIRLIFT_API Model {
 public:
  // `path` is a file of any format, a prefix, or a folder that holds one model. Weights stay mapped from their file. A
  // model with blockers loads: Compile and Save list them.
  static absl::StatusOr<Model> Load(const std::filesystem::path& path, const ReadOptions& options = {});
  // The same from memory. The model keeps the bytes, so move them in.
  static absl::StatusOr<Model> FromBytes(ModelBytes bytes, const ReadOptions& options = {});

  const std::vector<Port>& inputs() const;
  const std::vector<Port>& outputs() const;
  absl::StatusOr<Inspection> Inspect(const InspectOptions& options = {}) const;
  // The text IR.
  std::string ToText() const;

  // A changed copy, which shares the weights that it keeps.
  absl::StatusOr<Model> Edit(const Edits& edits) const;

  // Writes the format that the extension names: .json (PIR), .pdmodel (legacy), .pir (text) or .dot. Weights go to the
  // same stem with .pdiparams. Either both files appear or nothing changes.
  absl::Status Save(const std::filesystem::path& path, const WriteOptions& options = {}) const;
  // What Save would write. `paddle` is as in WriteOptions. The weights are empty if they were not all loaded.
  absl::StatusOr<ModelBytes> ToBytes(Format format, std::string_view paddle = {}) const;

  // The first call optimises the graph and packs the weights, so it takes longer than later ones.
  absl::StatusOr<Predictor> Compile(const PredictorOptions& options = {}) const;

 private:
  friend struct Internals;
  struct Impl;
  explicit Model(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<const Impl> impl_;
};

struct ConvertOptions {
  // As in ReadOptions.
  std::string params = {};
  Edits edits = {};
  WriteOptions write = {};
};

// Load, Edit and Save in one, as `pirlift convert` does it: weights that a cut drops need not exist.
PIRLIFT_API absl::Status Convert(const std::filesystem::path& source, const std::filesystem::path& target,
                                 const ConvertOptions& options = {});

}  // namespace pirlift
