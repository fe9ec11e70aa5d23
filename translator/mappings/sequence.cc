#include "translator/mappings/sequence.h"

#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

// These formulas give int64 vectors without a LoD, with an element for each row or for each sequence.

Term OnesAlong(Term x, int64_t axis, DType dtype = DType::kI64) {
  return x.builder().Op("full", {Ints{1}, 1, dtype}).Op("expand", {Slice(ShapeOf(x), 0, axis, axis + 1)});
}

Term EndsOf(Term lengths) { return lengths.Op("cumsum", {0}); }
// Not an exclusive cumsum, which Paddle 3.3 gets wrong here.
Term StartsOf(Term lengths) { return EndsOf(lengths) - lengths; }
Term RowNumbers(Term x) { return StartsOf(OnesAlong(x, 0)); }
Term Pick(Term x, Term rows) { return x.Op("index_select", {rows}); }

Term ForEachRow(Term per_sequence, Term x) {
  return Squeeze(Unsqueeze(per_sequence, {1}).Op("sequence_expand", {x}), {1});
}
Term OwnersOfRows(Term x) { return ForEachRow(RowNumbers(SequenceLengths(x)), x); }
Term StepsOfRows(Term x) { return RowNumbers(x) - ForEachRow(StartsOf(SequenceLengths(x)), x); }

}  // namespace

// Pooling is the only op of PIR that turns a LoD into numbers, and it takes only reals.
Term SequenceLengths(Term x) {
  if (x.type().lod.size() > 1) Unsupported("pirlift handles only one LoD level here");
  const Term ones = ResetLod(Unsqueeze(OnesAlong(x, 0, DType::kF64), {1}), x);
  return Cast(Squeeze(ones.Op("sequence_pool", {true, "SUM"}), {1}), DType::kI64);
}

Term WithOffsetsOf(Term x, Term lengths) {
  return x.Op("lod_reset", {Cast(Concat({IntVector(x.builder(), {0}), EndsOf(lengths)}, 0), DType::kI32)});
}

Term ResetLod(Term x, Term like) { return x.Op("lod_reset", {like}); }
Term OneRowEach(Term x) { return WithOffsetsOf(x, OnesAlong(x, 0)); }
Term ExpandAs(Term x, Term like) { return ResetLod(Pick(x, ForEachRow(RowNumbers(x), like)), like); }

namespace {

void ConvertExpandAs(LegacyOp& op) { op.Bind("Out", ExpandAs(op.In("X"), op.In("Y"))); }

void ConvertReverse(LegacyOp& op) {
  const Term x = op.In("X");
  const Term last_rows = ForEachRow(EndsOf(SequenceLengths(x)) - 1, x);
  op.Bind("Y", ResetLod(Pick(x, last_rows - StepsOfRows(x)), x));
}

// Sorts all the rows by their sequence, and within one by their place in the list.
void ConvertConcat(LegacyOp& op) {
  const Terms parts = op.Ins("X");
  Terms owners;
  Terms lengths;
  for (Term part : parts) {
    owners.push_back(OwnersOfRows(part));
    lengths.push_back(SequenceLengths(part));
  }
  const Term rows = Concat(parts, 0);
  const Term keys = Concat(owners, 0) * SizeOf(rows, 0) + RowNumbers(rows);
  const Term order = op.builder().Create(OpDraft("argsort", {keys}))["indices"];
  op.Bind("Out", WithOffsetsOf(Pick(rows, order), Sum(op.builder().Op("stack", {lengths}), {0})));
}

void ConvertEnumerate(LegacyOp& op) {
  const Term x = op.In("X");
  const Term ids = Reshape(x, Ints{-1});
  const int64_t window = op.Int("win_size");
  Require(window > 0 && window <= INT16_MAX, "win_size must be from 1 to ", INT16_MAX);
  const Term padded = Concat({ids, op.builder().Op("full", {Ints{1}, op.Int("pad_value"), x.dtype()})}, 0);
  const Term rows = Unsqueeze(RowNumbers(x), {1}) + IntVector(op.builder(), Iota(window));
  const Term inside = rows < Unsqueeze(ForEachRow(EndsOf(SequenceLengths(x)), x), {1});
  const Term sources = Where(inside, rows, FullLike(rows, 0) + SizeOf(x, 0));
  op.Bind("Out", ResetLod(padded.Op("gather_nd", {Unsqueeze(sources, {2})}), x));
}

void ConvertScatter(LegacyOp& op) {
  const Term x = op.In("X");
  const Term ids = op.In("Ids");
  const Term places =
      op.builder().Op("stack", {Terms{OwnersOfRows(ids), Cast(Reshape(ids, Ints{-1}), DType::kI64)}, 1});
  const Term sums = Flatten(x, 1, -1).Op("scatter_nd_add", {places, Reshape(op.In("Updates"), Ints{-1})});
  op.Bind("Out", x.rank() == 2 ? sums : ReshapeLike(sums, x));
}

void ConvertPad(LegacyOp& op) {
  const Term x = op.In("X");
  const Term lengths = SequenceLengths(x);
  const int64_t fixed = op.Int("padded_length");
  const Term steps = fixed == -1 ? Reshape(lengths.Op("max"), Ints{1}) : IntVector(op.builder(), {fixed});
  const Term shape = Concat({ShapeOf(lengths), steps, Slice(ShapeOf(x), 0, 1, kMaxRank)}, 0);
  const Term padding = Cast(op.In("PadValue"), x.dtype());
  const Term blank = (padding.type().size().Is(1) ? Reshape(padding, Ints{1}) : padding).Op("expand", {shape});
  op.Bind("Out", blank.Op("index_put", {Terms{OwnersOfRows(x), StepsOfRows(x)}, x}));
  op.Bind("Length", lengths);
}

void ConvertUnpad(LegacyOp& op) {
  const Term x = op.In("X");
  const Term lengths = Cast(Reshape(op.In("Length"), Ints{-1}), DType::kI64);
  const Term inside = StartsOf(OnesAlong(x, 1)) < Unsqueeze(lengths, {1});
  const Term rows = (x.rank() == 2 ? Unsqueeze(x, {2}) : x).Op("gather_nd", {inside.Op("nonzero")});
  op.Bind("Out", WithOffsetsOf(rows, lengths));
}

const ConverterTable kConverters = {
    {"sequence_concat", ConvertConcat},      {"sequence_enumerate", ConvertEnumerate},
    {"sequence_expand_as", ConvertExpandAs}, {"sequence_pad", ConvertPad},
    {"sequence_reverse", ConvertReverse},    {"sequence_scatter", ConvertScatter},
    {"sequence_unpad", ConvertUnpad},
};

}  // namespace
}  // namespace pirlift
