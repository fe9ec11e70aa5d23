#include "ir/shape/flops.h"

namespace pirlift {
namespace {

// How many times an op does how much.
struct Work {
  Shape repeats;
  double flops_each = 0;
};

Work WorkOf(const RuleContext& op, const Type& result) {
  const OpSchema& schema = op.schema();
  const std::string& name = schema.name;
  if (op.Has("filter") && name.contains("conv")) {
    const Shape& filter = op.In("filter").shape;
    if (name.ends_with("_transpose")) return {op.In("x").shape + filter.Slice(1), 2};
    return {result.shape + filter.Slice(1), 2};
  }
  if (name == "matmul") {
    const Type& x = op.In("x");
    return {result.shape + Shape{x.dim(op.Bool("transpose_x") && x.rank() > 1 ? -2 : -1)}, 2};
  }
  if (op.Has("weight_list")) {  // a recurrent net multiplies each step of each sequence by every weight
    Dim weights = 0;
    for (const Type& weight : op.Ins("weight_list")) weights = weights + weight.size();
    return {op.In("x").shape.Slice(0, 2) + Shape{weights}, 2};
  }
  if (name == "softmax" || name == "log_softmax") return {result.shape, 3};
  if (name.ends_with("_norm") && op.Has("x")) return {op.In("x").shape, name == "batch_norm" ? 2.0 : 5.0};
  if (name.ends_with("_interp")) return {result.shape, name.starts_with("nearest") ? 0.0 : 7.0};
  if (op.Has("x") && (op.Has("keepdim") || op.Has("pooling_type"))) return {op.In("x").shape, 1};
  return {result.shape, schema.Has(Trait::kElementwise) && name != "cast" && name != "assign" ? 1.0 : 0.0};
}

}  // namespace

std::optional<double> CountFlops(const RuleContext& op, const Type& result) {
  const Work work = WorkOf(op, result);
  double flops = work.flops_each;
  if (flops == 0) return flops;
  if (!IsStatic(work.repeats)) return std::nullopt;
  for (int64_t repeat : ToSizes(work.repeats)) flops *= static_cast<double>(repeat);
  return flops;
}

FlopCount CountFlops(const Operation& op) {
  FlopCount count{.complete = !op.Is("while") && !op.Is("builtin.opaque")};
  for (int i = 0; i < op.region_count(); ++i) {
    const FlopCount region = CountFlops(op.region(i));
    count = {std::max(count.flops, region.flops), count.complete && region.complete};
  }
  if (op.schema().rule == nullptr || op.results().empty()) return count;
  const std::optional<double> flops = CountFlops(RuleContext(op, nullptr), op.results()[0]->type());
  return {flops.value_or(0), flops.has_value()};
}

FlopCount CountFlops(const Block& block) {
  FlopCount total;
  for (const Operation& op : block.ops()) {
    const FlopCount count = CountFlops(op);
    total = {total.flops + count.flops, total.complete && count.complete};
  }
  return total;
}

}  // namespace pirlift
