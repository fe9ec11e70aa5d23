// Teaches pirlift an op that Paddle loads from a user's library.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "pirlift/types.h"

namespace pirlift {

// The types that an attribute of a legacy op can have.
using AttributeValue =
    std::variant<bool, int32_t, int64_t, float, double, std::string, std::vector<int32_t>, std::vector<int64_t>,
                 std::vector<float>, std::vector<double>, std::vector<std::string>>;
using Attributes = std::map<std::string, AttributeValue>;

// The op must be a pure function of its inputs and attributes, since it may be folded, merged or dropped. Any number of
// threads may call the two functions at once.
struct CustomOp {
  // As legacy files spell it. In the IR it is custom_op.<type>.
  std::string type = {};
  // The legacy slots, each of one tensor. The two functions see them in this order.
  std::vector<std::string> inputs = {};
  std::vector<std::string> outputs = {};
  // Every attribute, with its default, which also gives its type. An op with any other attribute is a blocker.
  Attributes attributes = {};
  // The outputs' element types and shapes. It sees formulas when the model is loaded, and numbers when it runs.
  std::function<absl::StatusOr<std::vector<ArrayType>>(const std::vector<ArrayType>& inputs,
                                                       const Attributes& attributes)>
      shape_rule = {};
  // Fills the outputs, which are allocated as the rule said. All arrays are row-major, in host memory, and valid only
  // during the call. Without a kernel, a model with this op is inspected and written as legacy, but does not run.
  std::function<absl::Status(const std::vector<Array>& inputs, const Attributes& attributes,
                             const std::vector<Array>& outputs)>
      kernel = {};
};

// For the rest of the process, and for models that are loaded afterwards. Fails if the type is known already.
PIRLIFT_API absl::Status RegisterOp(CustomOp op);

}  // namespace pirlift
