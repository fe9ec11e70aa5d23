#include "kernels/reference/support/sequences.h"

namespace pirlift {

List<Span> SpansOf(const Ints& offsets) {
  List<Span> spans;
  spans.reserve(offsets.size());
  for (int64_t i = 1; i < offsets.count(); ++i) spans.push_back({offsets[i - 1], offsets[i] - offsets[i - 1]});
  return spans;
}

List<Span> SequencesOf(KernelContext& k, std::string_view param, std::string_view lengths) {
  if (!k.Has(lengths)) return SpansOf(k.Offsets(param));
  const int64_t steps = k.In(param).dim(1);
  List<Span> spans;
  for (int64_t length : k.In(lengths).ToInts()) {
    Require(length >= 0 && length <= steps, lengths, " holds ", length, ", but ", param, " has ", steps, " steps");
    spans.push_back({spans.count() * steps, length});
  }
  return spans;
}

Span RowsOf(const Lod& lod, int64_t level, Span sequences) {
  for (; level < lod.count(); ++level) {
    sequences = {lod[level][sequences.begin], lod[level][sequences.end()] - lod[level][sequences.begin]};
  }
  return sequences;
}

void Splice::Add(const Tensor& x, int64_t level, Span sequences) {
  const Lod& lod = x.lod();
  if (pieces_.empty()) lod_.assign(std::max<int64_t>(lod.count() - level, 0), Ints{0});
  Require(lod_.count() == std::max<int64_t>(lod.count() - level, 0),
          "the tensors have different numbers of LoD levels");
  const int64_t available = lod_.empty() ? x.dim(0) : lod[level].count() - 1;
  Require(sequences.begin >= 0 && sequences.length >= 0 && sequences.end() <= available, x, " has ", available,
          lod_.empty() ? " rows" : " sequences", ", where ", sequences.end(), " are needed");
  for (Ints& offsets : lod_) {
    const Ints& own = lod[level++];
    for (int64_t i = sequences.begin; i < sequences.end(); ++i) offsets.push_back(offsets.back() + own[i + 1] - own[i]);
    sequences = {own[sequences.begin], own[sequences.end()] - own[sequences.begin]};
  }
  pieces_.emplace_back(&x, sequences);
  rows_ += sequences.length;
}

Tensor Splice::Finish(KernelContext& k, const Tensor& like, const Lod& outer) const {
  Tensor out = k.Scratch(like.dtype(), like.shape().Replaced(0, rows_));
  const int64_t row_bytes = ByteSize(like.dtype(), like.shape().Slice(1));
  std::byte* target = out.bytes();
  const Tensor* checked = &like;
  for (const auto& [x, rows] : pieces_) {
    if (x != checked && (x->dtype() != like.dtype() || x->shape().Slice(1) != like.shape().Slice(1))) {
      Fail("the rows of ", *x, " do not fit those of ", like);
    }
    checked = x;
    Require(rows.begin >= 0 && rows.length >= 0 && rows.end() <= x->dim(0), "the LoD of ", *x,
            " does not fit its rows");
    target = std::copy_n(x->bytes() + rows.begin * row_bytes, rows.length * row_bytes, target);
  }
  out.set_lod(outer + (groups_.empty() ? Lod() : Lod{Ints{0} + groups_}) + lod_);
  return out;
}

}  // namespace pirlift
