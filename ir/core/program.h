#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ir/core/operation.h"
#include "ir/shape/constraints.h"

namespace pirlift {

// The file that a program was read from.
struct Origin {
  std::string format;   // legacy, pir or text
  int64_t version = 0;  // legacy: major * 1000000 + minor * 1000 + patch, or 0 if not stamped; else the format's own
  std::string path;
  std::string weights_path;  // the combined file, if there was one
};

// A model: the top block, its weights, and what its ops demand of the input sizes. Inputs are `data` ops, outputs
// `fetch` ops, weights `builtin.parameter` ops and updated weights `builtin.set_parameter` ops, all in the top block.
class Program {
 public:
  using Weights = std::map<std::string, Tensor, std::less<>>;

  Program();
  Program(Program&& other) noexcept;
  Program& operator=(Program&& other) noexcept;
  ~Program();

  // A deep copy that shares the weights' elements.
  Program Clone() const;

  Block& body() { return *body_; }
  const Block& body() const { return *body_; }
  Constraints& constraints() { return constraints_; }
  const Constraints& constraints() const { return constraints_; }
  // Empty if the program was read without its weights.
  Weights& weights() { return weights_; }
  const Weights& weights() const { return weights_; }
  Origin& origin() { return origin_; }
  const Origin& origin() const { return origin_; }

  // The top block's ops of one name, in order.
  std::vector<Operation*> Find(std::string_view op_name) const;
  std::vector<Operation*> inputs() const { return Find("data"); }
  std::vector<Operation*> outputs() const { return Find("fetch"); }

  // The elements of `value` if it is a weight that is loaded and never updated, else null. They may be unaligned.
  const Tensor* ConstantOf(const Value* value) const;
  // A weight name that is not taken.
  std::string FreshWeightName();

  // One line for each op that could not be translated.
  std::vector<std::string> Blockers() const;

 private:
  std::unique_ptr<Block> body_;
  Constraints constraints_;
  Weights weights_;
  Origin origin_;
  int64_t fresh_weights_ = 0;
};

// The `name` attribute of an input, output, weight or weight update.
const std::string& NameOf(const Operation& op);

// Fails with every one of `blockers`, if there are any. `action` is what they stop: "run", "be written as PIR".
void FailOnBlockers(const std::vector<std::string>& blockers, std::string_view action);

}  // namespace pirlift
