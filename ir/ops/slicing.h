// The geometry that the slicing family's rules share with its kernels.
#pragma once

#include "ir/shape/rule.h"

namespace pirlift {

// The part of a tensor that a slice, strided_slice, crop or set_value touches, with an entry for each axis.
struct Selection {
  Shape firsts;
  Shape counts;
  Ints steps;
};
Selection SelectionOf(RuleContext& c);

// The shape that a set_value broadcasts its value to: the selection's, less the indexed axes and with the new ones.
Shape AssignedShape(RuleContext& c, const Selection& selection);
// Requires set_value's value to broadcast to that shape.
void RequireValueFits(RuleContext& c, const Shape& target);

// What a pad or pad3d adds on each axis. A negative amount cuts.
struct Padding {
  Shape before;
  Shape after;
};
Padding PaddingOf(RuleContext& c);

}  // namespace pirlift
