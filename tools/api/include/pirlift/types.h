// What is known about a tensor before the model runs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pirlift/array.h"

namespace pirlift {

// The size of an axis: a number, or a formula over the inputs' symbols such as (H+1)//2.
class PIRLIFT_API Size {
 public:
  constexpr Size(int64_t number = 0) : number_(number) {}

  // Nothing for a formula.
  std::optional<int64_t> number() const { return formula_ == nullptr ? std::optional(number_) : std::nullopt; }
  // A Python expression.
  std::string ToString() const;

 private:
  friend struct Internals;

  int64_t number_;
  const void* formula_ = nullptr;
};

// For the shape rules of custom ops. On overflow or division by zero they throw an exception, which the rule should let
// pass: it becomes the status of the call that ran the rule.
PIRLIFT_API Size operator+(Size a, Size b);
PIRLIFT_API Size operator-(Size a, Size b);
PIRLIFT_API Size operator*(Size a, Size b);
PIRLIFT_API Size FloorDiv(Size a, Size b);
PIRLIFT_API Size Min(Size a, Size b);
PIRLIFT_API Size Max(Size a, Size b);

struct ArrayType {
  ElementType type = ElementType::kUndefined;
  std::vector<Size> shape = {};
  int lod_levels = 0;
};

// An input or an output of a model.
struct Port : ArrayType {
  std::string name;
};

}  // namespace pirlift
