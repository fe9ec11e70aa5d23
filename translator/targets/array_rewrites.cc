#include "ir/shape/join.h"
#include "translator/mappings/support/region_op.h"
#include "translator/targets/rewrite.h"

namespace pirlift {
namespace {

// Paddle 3 joins only items of one shape, so those that may differ are joined one by one in a loop.
void JoinUnevenItems(Rewrite& r) {
  const Term array = r.In("x");
  if (r.Bool("use_stack") || array.type().length.Is(0)) return;
  const int64_t axis = r.Axis("axis", array.rank());
  if (!DependsOnData(array.dim(axis))) return;
  const auto size_of = [&](Term item) { return Cast(Slice(ShapeOf(item), 0, axis, axis + 1), DType::kI32); };
  const Term count = array.Op("array_length");
  const Term head = array.Op("array_read", {0});
  const Terms first = {IntVector(r.builder(), {1}), head, size_of(head)};

  RegionOp loop(r.builder(), OpDraft("while", {first[0] < count, first}));
  Builder body = loop.Inside(0);
  Terms carried;
  for (Term value : first) carried.push_back(AddCarried(body, loop->region(0), value));
  const Term item = body.Wrap(array.value()).Op("array_read", {carried[0]});
  const Term next = carried[0] + 1;
  const Argument yielded =
      Terms{next < count, next, Concat({carried[1], item}, axis), Concat({carried[2], size_of(item)}, 0)};
  const Terms results = loop.Finish({yielded.values});
  r.Set("out", results[1]);
  r.Set("out_index", results[2]);
}

const RewriteTable kRewrites = {{"array_to_tensor", JoinUnevenItems, Release::kPaddle30}};

}  // namespace
}  // namespace pirlift
