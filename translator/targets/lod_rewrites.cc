// Paddle's files say nothing of LoD, but its kernels pass one on at run time, and ops can set and read it.
#include <unordered_set>

#include "translator/mappings/sequence.h"
#include "translator/targets/rewrite.h"

namespace pirlift {
namespace {

bool OnlyPassesLodOn(const Operation& op) {
  const std::string_view family = op.schema().family;
  return op.schema().Has(Trait::kElementwise) || op.schema().Has(Trait::kShapeOnly) || op.Is("fetch") ||
         family == "view" || family == "manipulation" || family == "slicing" || family == "indexing" ||
         family == "reduction";
}

// Whether the LoD of `source` reaches an op that may read it.
bool LodIsRead(const Value* source) {
  std::unordered_set<const Value*> seen = {source};
  for (std::vector<const Value*> pending = {source}; !pending.empty();) {
    const Value* value = pending.back();
    pending.pop_back();
    for (const Operation* user : value->users()) {
      // An op that is given the counts of boxes does not look for them in the LoD.
      if (user->Is("legacy.with_lengths") || OpArguments(user->schema(), user->args()).Has("boxes_num")) continue;
      if (!OnlyPassesLodOn(*user)) return true;
      for (const Value* result : user->results()) {
        if (!result->type().lod.empty() && seen.insert(result).second) pending.push_back(result);
      }
    }
  }
  return false;
}

// The outputs of a converted model have no LoD, so one that only they would show is left out.
void SetLengths(Rewrite& r) {
  const Term x = r.In("x");
  r.Set("out",
        LodIsRead(r.op().result()) ? WithOffsetsOf(x, Cast(Reshape(r.In("lengths"), Ints{-1}), DType::kI64)) : x);
}

void ReadLengths(Rewrite& r) {
  const Term x = r.In("x");
  r.Set("out", Cast(x.type().lod.empty() ? Slice(ShapeOf(x), 0, 0, 1) : SequenceLengths(x), DType::kI32));
}

// Paddle 3 has its checks the wrong way round: it needs both y and target_lod, and then reads only y.
void GiveOffsetsTwice(Rewrite& r) {
  const Ints offsets = r.IntList("target_lod");
  if (r.Has("y") && !offsets.empty()) return;
  OpDraft draft = r.Draft();
  if (!r.Has("y")) draft["y"] = Cast(IntVector(r.builder(), offsets), DType::kI32);
  draft["target_lod"] = Ints{0};
  r.Replace(std::move(draft));
}

// Many of Paddle 2.6's ops drop a LoD that Fluid's passed on, so an op that needs one takes it from where it arose.
void RestoreLod(Rewrite& r) {
  const std::string& param = r.schema().params[r.op().Is("sequence_expand") || r.op().Is("lod_reset") ? 1 : 0].name;
  if (!r.Has(param) || r.In(param).type().lod.empty()) return;
  Value* source = r.In(param).value();
  bool may_be_dropped = false;
  for (const Operation* op = source->producer(); op != nullptr && op->schema().lod_from >= 0; op = source->producer()) {
    const auto slot =
        std::ranges::find(op->result_slots(), true, [&](const Values& values) { return values.Contains(source); });
    const Values& from = op->args()[op->schema().lod_from].values;
    if (!op->schema().results[slot - op->result_slots().begin()].shares_lod || from.empty()) break;
    may_be_dropped |= !op->schema().Has(Trait::kElementwise);
    source = from[0];
  }
  if (!may_be_dropped || source->type().lod.size() != r.In(param).type().lod.size()) return;
  OpDraft draft = r.Draft();
  draft[param] = ResetLod(r.In(param), r.builder().Wrap(source));
  r.Replace(std::move(draft));
}

const RewriteTable kRewrites = {{"crf_decoding", RestoreLod, Release::kPaddle26, Release::kPaddle26},
                                {"gru", RestoreLod, Release::kPaddle26, Release::kPaddle26},
                                {"lod_reset", RestoreLod, Release::kPaddle26, Release::kPaddle26},
                                {"lstm", RestoreLod, Release::kPaddle26, Release::kPaddle26},
                                {"row_conv", RestoreLod, Release::kPaddle26, Release::kPaddle26},
                                {"sequence_conv", RestoreLod, Release::kPaddle26, Release::kPaddle26},
                                {"sequence_expand", RestoreLod, Release::kPaddle26, Release::kPaddle26},
                                {"sequence_pool", RestoreLod, Release::kPaddle26, Release::kPaddle26},
                                {"sequence_softmax", RestoreLod, Release::kPaddle26, Release::kPaddle26},
                                {"lod_reset", GiveOffsetsTwice, Release::kPaddle30},
                                {"legacy.with_lengths", SetLengths},
                                {"legacy.sequence_lengths", ReadLengths}};

}  // namespace
}  // namespace pirlift
