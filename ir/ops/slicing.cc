#include "ir/ops/slicing.h"

#include "ir/ops/support/movement.h"

namespace pirlift {
namespace {

const Type& Sliced(const RuleContext& c) {
  const Type& type = c.In(c.Has("input") ? "input" : "x");
  Require(type.is_tensor(), "it must be applied to a tensor");
  return type;
}

// The axes that are indexed and not sliced, and so leave the shape.
Ints IndexedAxes(const RuleContext& c) {
  const char* param = c.Has("decrease_axis") ? "decrease_axis" : "decrease_axes";
  return c.Has(param) ? DistinctAxes(c.IntList(param), Sliced(c).rank()) : Ints{};
}

// A bound that counts from the end when it is negative, clamped to [low, size + low].
Dim Position(Dim bound, Dim size, int64_t low) {
  // Programs spell "to the end" with the extremes of int32 or of int64.
  if (bound.is_constant() && !size.is_constant()) {
    if (bound.value() >= INT32_MAX) return size + low;
    if (bound.value() <= -INT32_MAX) return low;
  }
  if (ProvablyAtMost(0, bound)) return Min(bound, size + low);
  if (ProvablyAtMost(bound, -1)) return Max(bound + size, low);
  const Dim one_if_negative = Min(Max(-bound, 0), 1);
  return Min(Max(bound + one_if_negative * size, low), size + low);
}

// As Python's start:end:step does.
void Narrow(Selection& selection, int64_t axis, Dim start, Dim end, int64_t step) {
  Require(step != 0, "a step cannot be 0");
  const Dim size = selection.counts[axis];
  const Dim first = Position(start, size, step > 0 ? 0 : -1);
  const Dim stop = Position(end, size, step > 0 ? 0 : -1);
  const Dim count = Max(CeilDiv(step > 0 ? stop - first : first - stop, step > 0 ? step : -Dim(step)), 0);
  selection.firsts[axis] = first;
  selection.counts[axis] = count;
  // A huge step that is never taken must not overflow a stride.
  selection.steps[axis] = ProvablyAtMost(count, 1) ? 1 : step;
}

void NarrowToIndex(RuleContext& c, Selection& selection, int64_t axis, Dim index) {
  const Dim size = selection.counts[axis];
  c.RequireAtMost(index + 1, size, "the axis is too short for the index");
  c.RequireAtMost(-index, size, "the axis is too short for the index");
  selection.firsts[axis] = ProvablyAtMost(0, index) ? index : Position(index, size, 0);
  selection.counts[axis] = 1;
}

void NarrowToBounds(RuleContext& c, Selection& selection) {
  const Ints axes = DistinctAxes(c.IntList("axes"), selection.counts.count());
  const Ints indexed = IndexedAxes(c);
  const Shape starts = c.Dims("starts");
  const Shape ends = c.Dims("ends");
  Shape steps = c.Has("strides") ? c.Dims("strides") : c.Has("steps") ? c.Dims("steps") : Shape{};
  if (steps.empty()) steps.assign(axes.size(), 1);
  Require(starts.size() == axes.size() && ends.size() == axes.size() && steps.size() == axes.size(),
          "it needs a start, an end and a step for each of the axes ", axes);
  for (int64_t i = 0; i < axes.count(); ++i) {
    const int64_t axis = axes[i];
    if (IsUnbounded(starts[i]) || IsUnbounded(ends[i]) || !steps[i].is_constant()) {
      selection.firsts[axis] = c.Fresh();
      selection.counts[axis] = indexed.Contains(axis) ? 1 : c.FreshAtMost(selection.counts[axis]);
    } else if (indexed.Contains(axis) && (ends[i] - starts[i]).Is(1)) {
      // This is x[-1] too, which as the slice -1:0 would be empty.
      NarrowToIndex(c, selection, axis, starts[i]);
    } else {
      Narrow(selection, axis, starts[i], ends[i], steps[i].value());
    }
  }
}

// A size of -1 takes all that follows the offset.
void NarrowToCrop(RuleContext& c, Selection& selection) {
  const Shape offsets = c.Dims("offsets");
  const Shape sizes = c.Dims("shape");
  const size_t rank = selection.counts.size();
  Require((offsets.empty() || offsets.size() == rank) && (sizes.empty() || sizes.size() == rank),
          "shape and offsets need a number for each axis");
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Dim size = selection.counts[axis];
    Dim offset = offsets.empty() ? 0 : offsets[axis];
    if (IsUnbounded(offset)) offset = c.FreshAtMost(size);
    Dim count = sizes.empty() || sizes[axis].Is(-1) ? size - offset : sizes[axis];
    if (IsUnbounded(count) && !sizes.empty() && !sizes[axis].Is(-1)) count = c.FreshAtMost(size);
    c.RequireAtMost(0, offset, "an offset cannot be negative");
    c.RequireAtMost(offset + count, size, "the cropped block must lie within x");
    selection.firsts[axis] = offset;
    selection.counts[axis] = count;
  }
}

void InferSlice(RuleContext& c) {
  const Type& x = Sliced(c);
  const Selection selection = SelectionOf(c);
  Type& out = c.Set("out", x.dtype, selection.counts);
  if (IsStatic(selection.firsts)) {
    CarryContents(out, x, [&](Ints& at) {
      for (int64_t axis = 0; axis < at.count(); ++axis) {
        at[axis] = selection.firsts[axis].value() + at[axis] * selection.steps[axis];
      }
    });
  }
  out.shape = AssignedShape(c, selection);
}

void InferSetValue(RuleContext& c) {
  // A start that is computed, and so differs at each trip of a loop, is left to the kernel to check.
  if (c.Arg("starts").values.empty()) RequireValueFits(c, AssignedShape(c, SelectionOf(c)));
  c.SetLike("out", c.In("x"));
}

void InferPad(RuleContext& c) {
  const Type& x = c.In("x");
  const Padding padding = PaddingOf(c);
  const std::string mode = c.Has("mode") ? c.String("mode") : "constant";
  Require(Strings{"constant", "reflect", "replicate", "circular"}.Contains(mode), "there is no mode ", Quoted(mode));
  Shape shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (IsUnbounded(padding.before[axis]) || IsUnbounded(padding.after[axis])) {
      shape.push_back(c.Fresh());
      continue;
    }
    const Dim widest = Max(padding.before[axis], padding.after[axis]);
    if (mode != "constant" && !ProvablyAtMost(widest, 0)) {
      c.RequireAtMost(mode == "reflect" ? widest + 1 : 1, x.dim(axis), "the axis is too short for this padding");
    }
    shape.push_back(padding.before[axis] + x.dim(axis) + padding.after[axis]);
  }
  c.Set("out", x.dtype, std::move(shape));
}

const RuleTable kRules = {{"slice", InferSlice}, {"set_value", InferSetValue}, {"pad", InferPad}, {"pad3d", InferPad}};

}  // namespace

Selection SelectionOf(RuleContext& c) {
  const Shape& shape = Sliced(c).shape;
  Selection selection{Shape(shape.size(), 0), shape, Ints(shape.size(), 1)};
  if (c.Has("offsets")) {
    NarrowToCrop(c, selection);
  } else {
    NarrowToBounds(c, selection);
  }
  return selection;
}

Shape AssignedShape(RuleContext& c, const Selection& selection) {
  const Ints indexed = IndexedAxes(c);
  const Ints added = c.Has("none_axes") ? c.IntList("none_axes") : Ints{};
  Shape shape;
  int64_t next = 0;
  for (int64_t axis = 0; axis < selection.counts.count(); ++axis) {
    for (; next < added.count() && added[next] <= axis; ++next) shape.emplace_back(1);
    if (indexed.Contains(axis)) {
      c.RequireEqual(selection.counts[axis], 1, "the slice of an axis that is dropped and 1");
    } else {
      shape.push_back(selection.counts[axis]);
    }
  }
  return shape + Shape(added.count() - next, 1);
}

void RequireValueFits(RuleContext& c, const Shape& target) {
  const Shape value = c.Has("shape") ? c.Dims("shape") : c.In("values").shape;
  const bool assigns_nothing = Product(target).Is(0);
  for (int64_t axis = -value.count(); axis < 0 && !assigns_nothing; ++axis) {
    const Dim size = axis < -target.count() ? 1 : target[axis];
    if (value[axis].is_constant() && size.is_constant() && !value[axis].Is(1)) {
      Require(value[axis].Is(size), "a value of shape ", value, " cannot be assigned to a slice of shape ", target);
    }
  }
}

Padding PaddingOf(RuleContext& c) {
  const int64_t rank = c.In("x").rank();
  const Shape amounts = c.Dims("paddings");
  Ints axes = Iota(rank);
  if (c.Has("data_format")) {
    const std::string& format = c.String("data_format");
    Require(rank == 5 && (format == "NCDHW" || format == "NDHWC"), "x must be a volume in NCDHW or NDHWC order");
    axes = format == "NCDHW" ? Ints{4, 3, 2} : Ints{3, 2, 1};
  }
  Require(amounts.size() == 2 * axes.size(), "paddings must have ", 2 * axes.size(), " numbers, not ", amounts.size());
  Padding padding{Shape(rank, 0), Shape(rank, 0)};
  for (int64_t i = 0; i < axes.count(); ++i) {
    padding.before[axes[i]] = amounts[2 * i];
    padding.after[axes[i]] = amounts[2 * i + 1];
  }
  return padding;
}

}  // namespace pirlift
