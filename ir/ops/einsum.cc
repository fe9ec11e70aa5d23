// einsum as diagonals, sums, transposes and one matmul for each pair of operands.
#include "ir/ops/terms.h"

namespace pirlift {
namespace {

// A tensor with a character for each axis. The axes under "..." are digits, counted from the last so that they align.
struct Labelled {
  int64_t AxisOf(char label) const { return static_cast<int64_t>(labels.find(label)); }

  Term term;
  std::string labels;
};

int64_t Count(std::string_view labels) { return static_cast<int64_t>(labels.size()); }

// Those of `labels` that are in `set`, and those that are not.
std::string Within(std::string labels, std::string_view set) {
  std::erase_if(labels, [&](char label) { return !set.contains(label); });
  return labels;
}

std::string Outside(std::string labels, std::string_view set) {
  std::erase_if(labels, [&](char label) { return set.contains(label); });
  return labels;
}

std::string SpellOutEllipsis(std::string labels, int64_t axes) {
  const size_t dots = labels.find("...");
  if (dots != std::string::npos) labels.erase(dots, 3);
  for (const char label : labels) {
    Require((label >= 'a' && label <= 'z') || (label >= 'A' && label <= 'Z'), "the equation may hold only letters");
  }
  for (int64_t i = 0; i < axes && dots != std::string::npos; ++i) labels.insert(dots, 1, static_cast<char>('0' + i));
  return labels;
}

Labelled TakeDiagonals(Labelled x) {
  for (int64_t axis = 0; axis < Count(x.labels); ++axis) {
    const char label = x.labels[axis];
    const int64_t first = x.AxisOf(label);
    if (first == axis) continue;
    const Dim excess = x.term.dim(first) - x.term.dim(axis);
    Require(!excess.is_constant() || excess.Is(0), "axes with the same label differ in size in ", x.term.type());
    x.labels.erase(axis, 1).erase(first, 1).push_back(label);
    return TakeDiagonals({x.term.Op("diagonal", {0, first, axis}), x.labels});
  }
  return x;
}

Ints AxesOf(const Labelled& x, std::string_view labels) {
  Ints axes;
  for (const char label : labels) axes.push_back(x.AxisOf(label));
  return axes;
}

Labelled SumOutside(const Labelled& x, std::string_view kept) {
  const Ints axes = AxesOf(x, Outside(x.labels, kept));
  return {axes.empty() ? x.term : Sum(x.term, axes), Within(x.labels, kept)};
}

Term MergeAxes(Term x, int64_t first, int64_t count) {
  if (count == 0) return Unsqueeze(x, {first});
  return count == 1 ? x : Flatten(x, first, first + count - 1);
}

Term AsMatrices(const Labelled& x, const std::string& batch, const std::string& rows, const std::string& columns) {
  const Term ordered = Transpose(x.term, AxesOf(x, batch + rows + columns));
  return MergeAxes(MergeAxes(ordered, Count(batch + rows), Count(columns)), Count(batch), Count(rows));
}

// Multiplies the two, and sums over the labels that are not `kept`.
Labelled Contract(Labelled a, Labelled b, const std::string& kept) {
  std::string inner = Outside(Within(a.labels, b.labels), kept);
  // A sum over an axis that is broadcast on one side factors into two.
  std::erase_if(inner, [&](char label) {
    const Dim left = a.term.dim(a.AxisOf(label));
    const Dim right = b.term.dim(b.AxisOf(label));
    return left.is_constant() && right.is_constant() && left.Is(1) != right.Is(1);
  });
  a = SumOutside(a, kept + inner);
  b = SumOutside(b, kept + inner);
  const std::string batch = Outside(Within(a.labels, b.labels), inner);
  const std::string rows = Outside(a.labels, b.labels);
  const std::string columns = Outside(b.labels, a.labels);
  const Term product = MatMul(AsMatrices(a, batch, rows, inner), AsMatrices(b, batch, inner, columns));
  const std::string labels = batch + rows + columns;
  if (rows.size() == 1 && columns.size() == 1) return {product, labels};
  Terms sizes;
  for (int64_t axis = 0; axis < Count(batch); ++axis) sizes.push_back(SizeOf(product, axis));
  for (const int64_t axis : AxesOf(a, rows)) sizes.push_back(SizeOf(a.term, axis));
  for (const int64_t axis : AxesOf(b, columns)) sizes.push_back(SizeOf(b.term, axis));
  return {sizes.empty() ? Reshape(product, Ints{}) : Reshape(product, sizes), labels};
}

void ExpandEinsum(Expansion& e) {
  const std::string equation = Outside(e.String("equation"), " ");
  const size_t arrow = equation.find("->");
  Require(arrow != std::string::npos, "the equation ", Quoted(equation), " has no \"->\"");
  Strings subscripts(1);
  for (const char c : equation.substr(0, arrow)) c == ',' ? subscripts.push_back("") : subscripts.back().push_back(c);
  const Terms inputs = e.Ins("x");
  Require(subscripts.size() == inputs.size(), Quoted(equation), " does not have ", inputs.size(), " operands");

  List<Labelled> operands;
  int64_t broadcast_rank = 0;
  for (int64_t i = 0; i < inputs.count(); ++i) {
    const int64_t unnamed = inputs[i].rank() - Count(SpellOutEllipsis(subscripts[i], 0));
    const std::string labels = SpellOutEllipsis(subscripts[i], unnamed);
    Require(Count(labels) == inputs[i].rank(), Quoted(subscripts[i]), " does not fit ", inputs[i].type());
    broadcast_rank = std::max(broadcast_rank, unnamed);
    operands.push_back(TakeDiagonals({inputs[i], labels}));
  }
  const std::string output = SpellOutEllipsis(equation.substr(arrow + 2), broadcast_rank);
  Labelled result = operands[0];
  for (int64_t i = 1; i < operands.count(); ++i) {
    std::string kept = output;
    for (const Labelled& later : operands.Slice(i + 1)) kept += later.labels;
    result = Contract(result, operands[i], kept);
  }
  result = SumOutside(result, output);
  Require(result.labels.size() == output.size(), Quoted(equation), " has a repeated or unknown label in its result");
  e.Set("out", Transpose(result.term, AxesOf(result, output)));
}

const ExpansionTable kExpansions = {{"einsum", ExpandEinsum}};

}  // namespace
}  // namespace pirlift
