// Options, named after the flags of the command line. Error messages use the flags' spelling.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace pirlift {

enum class WeightsPolicy : uint8_t { kRequired, kIfPresent, kNone };

struct ReadOptions {
  // The weights file, or a folder with a file for each, if they are not beside the model.
  std::string params = {};
  // Each is "[NAME=]1,3,H,W". A word in place of a number leaves that size free.
  std::vector<std::string> shapes = {};
  // A model without its weights can be inspected, and saved with `no_weights`.
  WeightsPolicy weights = WeightsPolicy::kRequired;
};

// Made in this order.
struct Edits {
  // Cut the model so that these tensors are fed to it.
  std::vector<std::string> inputs = {};
  // Cut the model so that it gives these tensors, and drop the rest.
  std::vector<std::string> outputs = {};
  // As in ReadOptions, for the inputs that the model has after the cut.
  std::vector<std::string> shapes = {};
  // Fold constants and batch norm, and remove dead and repeated ops.
  bool simplify = false;
  // New names for inputs and outputs, by their old ones.
  std::map<std::string, std::string> renames = {};
};

struct WriteOptions {
  // The oldest release that must load the file: "3.0" (the default) to "3.3" for PIR, and "2.6" for legacy.
  std::string paddle = {};
  // Replace files that exist. Those that the model was read from are never replaced.
  bool force = false;
  // Write the program alone.
  bool no_weights = false;
  // Keep the files only if they compute what the model does, on seeded inputs.
  bool verify = false;
};

struct PredictorOptions {
  // "cpu", "reference" for the plain interpreter, or "xpu" or "xpu:N" for an accelerator.
  std::string device = "cpu";
  // 0 for as many as the process has cores.
  int threads = 0;
  // An op that an accelerator would leave to the CPU is a blocker.
  bool no_fallback = false;
  // A call fails rather than hold more bytes than this in tensors; 0 for the machine's memory, or its container's.
  int64_t max_memory = 0;
  // A call fails after this many seconds; 0 for never.
  double timeout = 0;
  // Or "tf32", which lets a GPU round the operands of products to 11 bits.
  std::string precision = "f32";
};

struct InspectOptions {
  // List every op with its shapes.
  bool ops = false;
  // With "xpu", list the ops that would fall back to the CPU.
  std::string device = "cpu";
};

}  // namespace pirlift
