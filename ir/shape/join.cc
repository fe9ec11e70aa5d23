#include "ir/shape/join.h"

#include "ir/shape/formula.h"

namespace pirlift {
namespace {

Shape MergeEach(const Shape& a, const Shape& b, Range range, const MergeDims& merge) {
  Shape merged;
  for (int64_t i = 0; i < a.count(); ++i) merged.push_back(merge(a[i], b[i], range));
  return merged;
}

// A level that only one side has is kept, as passes must then mind the LoD.
Shape JoinLod(const Shape& a, const Shape& b, const MergeDims& merge) {
  const int64_t levels = std::max(a.count(), b.count());
  const auto padded = [&](const Shape& lod) { return Shape(levels - lod.count(), Dim(-1)) + lod; };
  return MergeEach(padded(a), padded(b), {}, merge);
}

void JoinContents(const Type& a, const Type& b, const MergeDims& merge, Type& joined) {
  if (!joined.CanHoldContents()) return;
  if (a.reals == b.reals) joined.reals = a.reals;
  if (!a.contents || !b.contents || a.contents->size() != b.contents->size()) return;
  if (a.dtype == DType::kI32 || a.dtype == DType::kI64) {
    joined.contents = MergeEach(*a.contents, *b.contents, {INT64_MIN, INT64_MAX}, merge);
  } else if (SameShape(*a.contents, *b.contents)) {
    joined.contents = a.contents;
  }
}

Type JoinElements(const Type& a, const Type& b, const MergeDims& merge) {
  Type joined(a.dtype, {});
  if (a.kind != b.kind || a.kind == Type::Kind::kOpaque || a.dtype != b.dtype || a.rank() != b.rank()) {
    joined.kind = Type::Kind::kOpaque;
    return joined;
  }
  joined.kind = a.kind;
  joined.shape = MergeEach(a.shape, b.shape, {}, merge);
  joined.lod = JoinLod(a.lod, b.lod, merge);
  JoinContents(a, b, merge, joined);
  return joined;
}

}  // namespace

Type Join(const Type& a, const Type& b, const MergeDims& merge) {
  if (!a.is_array() || !b.is_array()) return JoinElements(a, b, merge);
  const auto merge_items = [&](Dim x, Dim y, Range range) { return DependsOnData(x) ? x : merge(x, y, range); };
  Type joined = b.length.Is(0) ? a : a.length.Is(0) ? b : JoinElements(a, b, merge_items);
  if (joined.is_array()) joined.length = merge(a.length, b.length, {});
  return joined;
}

bool SameType(const Type& a, const Type& b) {
  return a.kind == b.kind && a.dtype == b.dtype && SameShape(a.shape, b.shape) && SameShape(a.lod, b.lod) &&
         a.length.Is(b.length) && a.reals == b.reals && a.contents.has_value() == b.contents.has_value() &&
         (!a.contents || SameShape(*a.contents, *b.contents));
}

bool DependsOnData(Dim dim) {
  const Shape symbols = SymbolsOf({dim});
  return std::any_of(symbols.begin(), symbols.end(), [](Dim symbol) {
    const std::string& name = SymbolName(symbol);
    return name.size() > 1 && name[0] == 'D' && name.find_first_not_of("0123456789", 1) == std::string::npos;
  });
}

}  // namespace pirlift
