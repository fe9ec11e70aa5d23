// One type for values that come by different paths: two branches, the trips of a loop, or the items of an array.
#pragma once

#include <functional>

#include "ir/core/type.h"

namespace pirlift {

// Gives the number that stands for both `a` and `b`, which lie in `range`.
using MergeDims = std::function<Dim(Dim a, Dim b, Range range)>;

// Opaque if the two differ in rank or element type: such a value can be passed on and fetched, but no op can read it.
Type Join(const Type& a, const Type& b, const MergeDims& merge);

bool SameType(const Type& a, const Type& b);

// Whether it has a symbol that no input gives. In an array's type, such a size may differ from item to item.
bool DependsOnData(Dim dim);

}  // namespace pirlift
