#pragma once

#include <string>
#include <vector>

#include "tools/cli/shared_flags.h"

namespace pirlift {

// The changes that `convert` can make to a model on its way through.
class EditFlags {
 public:
  std::vector<Flag> Flags();
  // Loads the model, then cuts, reshapes, simplifies and renames it, in that order.
  Program LoadEdited(const ModelFlags& model, LoadOptions::Weights weights);
  // What --simplify changed, for people; empty without it.
  const std::string& report() const { return report_; }

 private:
  std::vector<std::string> inputs_;
  std::vector<std::string> outputs_;
  std::vector<std::string> renames_;
  bool simplify_ = false;
  std::string report_;
};

}  // namespace pirlift
