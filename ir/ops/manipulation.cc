#include "ir/ops/support/movement.h"
#include "ir/ops/terms.h"

namespace pirlift {
namespace {

void RequireOneDType(const List<Type>& parts) {
  for (const Type& part : parts) {
    Require(part.is_tensor() && part.dtype == parts[0].dtype, "the operands must be tensors of one element type");
  }
}

// Paddle leaves out empty parts whatever their shape, and programs start a growing tensor from one.
List<Type> WithoutStrayEmpties(const List<Type>& parts) {
  List<Type> kept = parts;
  std::erase_if(kept, [](const Type& part) { return part.size().Is(0); });
  return kept.empty() ? parts : kept;
}

Shape JoinedLod(const List<Type>& parts) {
  Shape lod(parts[0].lod.size());
  for (const Type& part : parts) {
    if (part.lod.size() != lod.size()) return {};
    for (int64_t level = 0; level < lod.count(); ++level) lod[level] = lod[level] + part.lod[level];
  }
  return lod;
}

void InferConcat(RuleContext& c) {
  const List<Type> parts = WithoutStrayEmpties(c.Ins("x"));
  RequireOneDType(parts);
  if (!c.Known("axis")) {
    c.Set("out", parts[0].dtype, c.FreshShape(parts[0].rank()));
    return;
  }
  const int64_t axis = c.Axis("axis", parts[0].rank());
  Shape others = parts[0].shape.Without(axis);
  Dim total = 0;
  for (const Type& part : parts) {
    Require(part.rank() == parts[0].rank(), "the operands must have one rank");
    others = c.RequireEqual(others, part.shape.Without(axis), "the sizes off the joined axis");
    total = total + part.dim(axis);
  }
  Type& out = c.Set("out", parts[0].dtype, others.Inserted(axis, total));
  if (axis == 0) out.lod = JoinedLod(c.Ins("x"));
  CarryContents(c, out, parts, [&](Ints& at) {
    int64_t part = 0;
    while (at[axis] >= parts[part].dim(axis).value()) at[axis] -= parts[part++].dim(axis).value();
    return part;
  });
}

void InferStack(RuleContext& c) {
  const List<Type> parts = c.Ins("x");
  RequireOneDType(parts);
  Shape shape = parts[0].shape;
  for (const Type& part : parts) shape = c.RequireEqual(shape, part.shape, "the shapes of the operands");
  const int64_t axis = c.Axis("axis", shape.count() + 1);
  CarryContents(c, c.Set("out", parts[0].dtype, shape.Inserted(axis, parts.count())), parts, [&](Ints& at) {
    const int64_t part = at[axis];
    at = at.Without(axis);
    return part;
  });
}

void SetSections(RuleContext& c, int64_t axis, const Shape& sections) {
  const Type& x = c.In("x");
  Dim start = 0;
  for (Dim section : sections) {
    Type& out = c.Set("out", x.dtype, x.shape.Replaced(axis, section));
    if (start.is_constant()) CarryContents(out, x, [&](Ints& at) { at[axis] += start.value(); });
    start = start + section;
  }
}

void SetUnknownSections(RuleContext& c, int64_t count) {
  for (int64_t i = 0; i < count; ++i) c.Set("out", c.In("x").dtype, c.FreshShape(c.In("x").rank()));
}

void InferSplit(RuleContext& c) {
  const Type& x = c.In("x");
  Shape sections = c.Dims("sections");
  if (!c.Known("axis")) return SetUnknownSections(c, sections.count());
  const int64_t axis = c.Axis("axis", x.rank());
  Require(std::ranges::count_if(sections, [](Dim dim) { return dim.Is(-1); }) <= 1, "sections has -1 twice");
  Ints open;
  Dim given = 0;
  for (int64_t i = 0; i < sections.count(); ++i) {
    if (sections[i].Is(-1) || IsUnbounded(sections[i])) {
      open.push_back(i);
    } else {
      c.RequireAtMost(0, sections[i], "a section cannot be negative");
      given = given + sections[i];
    }
  }
  if (open.empty()) c.RequireEqual(given, x.dim(axis), "the sum of the sections and the size of the axis");
  c.RequireAtMost(given, x.dim(axis), "the sections must fit the axis");
  for (int64_t i : open) sections[i] = open.size() == 1 ? x.dim(axis) - given : c.FreshAtMost(x.dim(axis));
  SetSections(c, axis, sections);
}

int64_t CheckedPartCount(int64_t count) {
  constexpr int64_t kMostParts = 1 << 16;
  Require(count > 0 && count <= kMostParts, "a tensor cannot be split into ", count, " parts");
  return count;
}

void InferSplitWithNum(RuleContext& c) {
  const int64_t count = CheckedPartCount(c.Int("num"));
  if (!c.Known("axis")) return SetUnknownSections(c, count);
  const int64_t axis = c.Axis("axis", c.In("x").rank());
  const Dim size = c.In("x").dim(axis);
  c.RequireDivisible(size, count, "the axis must split evenly");
  SetSections(c, axis, Shape(count, FloorDiv(size, count)));
}

void Unstack(Expansion& e, Term x, int64_t count) {
  const int64_t axis = e.Axis("axis", x.rank());
  const Ints sections(CheckedPartCount(count > 0 ? count : x.dim(axis).value()), 1);
  const Results split = e.builder().Create(OpDraft("split", {x, sections, axis}));
  for (Term part : split.list("out")) e.Set("out", Squeeze(part, {axis}));
}

void ExpandUnstack(Expansion& e) { Unstack(e, e.In("x"), e.Int("num")); }
void ExpandUnbind(Expansion& e) { Unstack(e, e.In("input"), 0); }

Terms PartialColumns(Expansion& e) {
  const int64_t start = e.Int("start_index");
  const int64_t length = e.Int("length");
  const bool to_end = length < 0 || (start < 0 && start + length >= 0);
  Terms parts;
  for (Term x : e.Ins("x")) {
    Require(x.rank() == 2, "the operands must be matrices");
    parts.push_back(Slice(x, 1, start, to_end ? INT32_MAX : start + length));
  }
  return parts;
}

void ExpandPartialConcat(Expansion& e) { e.Set("out", Concat(PartialColumns(e), 1)); }
void ExpandPartialSum(Expansion& e) { e.Set("out", e.builder().Op("add_n", {PartialColumns(e)})); }

void InferTranspose(RuleContext& c) {
  const Type& x = c.In("x");
  const Ints permutation = DistinctAxes(c.IntList("perm"), x.rank());
  Require(permutation.count() == x.rank(), "perm ", permutation, " must name every axis");
  Shape shape;
  for (int64_t axis : permutation) shape.push_back(x.dim(axis));
  CarryContents(c.Set("out", x.dtype, shape), x, [&](Ints& at) {
    const Ints moved = at;
    for (int64_t axis = 0; axis < at.count(); ++axis) at[permutation[axis]] = moved[axis];
  });
}

void SetRepeated(RuleContext& c, Shape shape) {
  const Type& x = c.In("x");
  CarryContents(c.Set("out", x.dtype, std::move(shape)), x, [&](Ints& at) {
    at = at.Slice(at.count() - x.rank());
    for (int64_t axis = 0; axis < at.count(); ++axis) at[axis] %= x.dim(axis).value();
  });
}

void InferExpand(RuleContext& c) {
  const Type& x = c.In("x");
  Shape shape = c.Dims("shape");
  Require(shape.count() >= x.rank(), "shape ", shape, " has fewer axes than x");
  for (int64_t axis = -shape.count(); axis < 0; ++axis) {
    const bool is_new = axis < -x.rank();
    const Dim size = is_new ? 1 : x.dim(axis);
    if (shape[axis].Is(-1) && !is_new) {
      shape[axis] = size;
    } else if (IsUnbounded(shape[axis])) {
      shape[axis] = size.is_constant() && !size.Is(1) ? size : c.Fresh();
    } else if (size.is_constant() && !size.Is(1)) {
      shape[axis] = c.RequireEqual(size, shape[axis], "a size other than 1 and the one that it expands to");
    } else {
      c.RequireAtMost(0, shape[axis], "a size cannot be negative");
      c.Broadcast({size}, {shape[axis]}, "x and shape");
    }
  }
  SetRepeated(c, std::move(shape));
}

void ExpandExpandAs(Expansion& e) {
  const Term y = e.In("y");
  e.Set("out", e.In("x").Op("expand", {y && y.rank() > 0 ? Argument(ShapeOf(y)) : e.Arg("target_shape")}));
}

void InferTile(RuleContext& c) {
  const Shape repeats = c.Dims("repeat_times");
  Shape shape = Shape(std::max<int64_t>(repeats.count() - c.In("x").rank(), 0), 1) + c.In("x").shape;
  for (int64_t axis = -repeats.count(); axis < 0; ++axis) {
    const Dim count = IsUnbounded(repeats[axis]) ? c.Fresh() : repeats[axis];
    c.RequireAtMost(0, count, "repeat_times cannot be negative");
    shape[axis] = shape[axis] * count;
  }
  SetRepeated(c, std::move(shape));
}

void ExpandMeshgrid(Expansion& e) {
  const Terms lines = e.Ins("inputs");
  Terms sizes;
  for (Term line : lines) {
    Require(line.rank() <= 1, "the inputs must have rank 0 or 1");
    sizes.push_back(line.rank() == 0 ? IntVector(e.builder(), {1}) : ShapeOf(line));
  }
  const Term shape = Concat(sizes, 0);
  for (int64_t axis = 0; axis < lines.count(); ++axis) {
    e.Set("out", Reshape(lines[axis], Ints(lines.size(), 1).Replaced(axis, -1)).Op("expand", {shape}));
  }
}

void InferBroadcastTensors(RuleContext& c) {
  const List<Type> inputs = c.Ins("input");
  Shape shape;
  for (const Type& input : inputs) shape = c.Broadcast(shape, input.shape, "the inputs");
  for (const Type& input : inputs) c.Set("out", input.dtype, shape);
}

void InferFlip(RuleContext& c) {
  const Type& x = c.In("x");
  Type& out = c.SetLike("out", x);
  if (!c.Known("axis") || x.rank() == 0) return;
  const Ints axes = DistinctAxes(c.IntList("axis"), x.rank());
  CarryContents(out, x, [&](Ints& at) {
    for (int64_t axis : axes) at[axis] = x.dim(axis).value() - 1 - at[axis];
  });
}

void InferRoll(RuleContext& c) {
  const Ints axes = c.IntList("axis");
  Require(c.Dims("shifts").count() == std::max<int64_t>(axes.count(), 1), "shifts needs one number for each axis");
  for (int64_t axis : axes) WrapIndex(axis, c.In("x").rank());
  c.SetLike("out", c.In("x"));
}

void InferRepeatInterleave(RuleContext& c) {
  const Type& x = c.In("x");
  const int64_t axis = c.Axis("axis", x.rank());
  const int64_t repeats = c.Int("repeats");
  Require(repeats > 0, "repeats must be positive, not ", repeats);
  Type& out = c.Set("out", x.dtype, x.shape.Replaced(axis, x.dim(axis) * repeats));
  CarryContents(out, x, [&](Ints& at) { at[axis] /= repeats; });
}

void InferRepeatInterleaveWithTensor(RuleContext& c) {
  const Type& x = c.In("x");
  const int64_t axis = c.Axis("axis", x.rank());
  const Type& repeats = IndexOperand(c, "repeats", 1, 2);
  c.RequireEqual(repeats.dim(0), x.dim(axis), "the length of repeats and the size of the axis");
  if (repeats.rank() == 2) c.RequireEqual(repeats.dim(1), 1, "the columns of repeats and 1");
  const std::optional<Shape> counts = c.Contents("repeats");
  Dim total = counts ? 0 : c.Fresh();
  for (Dim count : counts.value_or(Shape{})) {
    c.RequireAtMost(0, count, "repeats cannot be negative");
    total = total + count;
  }
  c.Set("out", x.dtype, x.shape.Replaced(axis, total));
}

const RuleTable kRules = {
    {"concat", InferConcat},
    {"stack", InferStack},
    {"split", InferSplit},
    {"split_with_num", InferSplitWithNum},
    {"transpose", InferTranspose},
    {"expand", InferExpand},
    {"tile", InferTile},
    {"broadcast_tensors", InferBroadcastTensors},
    {"flip", InferFlip},
    {"roll", InferRoll},
    {"repeat_interleave", InferRepeatInterleave},
    {"repeat_interleave_with_tensor_index", InferRepeatInterleaveWithTensor},
};
const ExpansionTable kExpansions = {
    {"unstack", ExpandUnstack},        {"unbind", ExpandUnbind},      {"partial_concat", ExpandPartialConcat},
    {"partial_sum", ExpandPartialSum}, {"expand_as", ExpandExpandAs}, {"meshgrid", ExpandMeshgrid},
};

}  // namespace
}  // namespace pirlift
