#include "ir/passes/unused_results.h"

#include <unordered_map>
#include <unordered_set>

#include "ir/passes/dead_code.h"

namespace pirlift {
namespace {

// Finds what a loop's body needs in order to give some values, through any number of trips and through nested regions.
class Needs {
 public:
  explicit Needs(const Operation& loop) : loop_(loop) {
    NeedControl(loop);
    loop.region(0).Walk([&](const Operation& op) {
      inside_.insert(&op);
      if (!op.Is("cf.yield") && HasEffect(op)) NeedControl(op);
    });
    for (const Value* result : loop.results()) {
      if (!result->users().empty()) Need(result);
    }
    while (!pending_.empty()) {
      const Value* value = pending_.back();
      pending_.pop_back();
      Follow(*value);
    }
  }

  bool Has(const Value* value) const { return needed_.contains(value); }

 private:
  void Need(const Value* value) {
    if (needed_.insert(value).second) pending_.push_back(value);
  }

  // What the op needs whichever of its results are wanted.
  void NeedControl(const Operation& op) {
    if (!entered_.insert(&op).second) return;
    for (const Value* operand : op.region_count() == 0 ? op.operands() : Values{op.operand("cond")}) Need(operand);
    if (!op.Is("while")) return;
    Need(op.region(0).yielded()[0]);
    const Values& args = op.region(0).args();
    for (int64_t i = 0; i < args.count(); ++i) result_of_arg_[args[i]] = op.result_slots()[0][i];
  }

  void Follow(const Value& value) {
    const Operation* op = value.producer();
    if (op == nullptr) {
      if (const auto found = result_of_arg_.find(&value); found != result_of_arg_.end()) Need(found->second);
      return;
    }
    if (op != &loop_ && !inside_.contains(op)) return;
    NeedControl(*op);
    if (op->region_count() == 0) return;
    const Values& results = op->result_slots()[0];
    const int64_t index = std::find(results.begin(), results.end(), &value) - results.begin();
    const bool loops = op->Is("while");
    for (int i = 0; i < op->region_count(); ++i) Need(op->region(i).yielded()[loops ? index + 1 : index]);
    if (loops) Need(op->arg("inputs").values[index]);
  }

  const Operation& loop_;
  std::unordered_set<const Operation*> inside_;
  std::unordered_set<const Operation*> entered_;
  std::unordered_map<const Value*, const Value*> result_of_arg_;
  std::unordered_set<const Value*> needed_;
  std::vector<const Value*> pending_;
};

// What a loop passes on unchanged is read from outside instead.
void BypassInvariants(Operation& loop) {
  const Block& body = loop.region(0);
  for (int64_t i = 0; i < body.args().count(); ++i) {
    const Value* next = body.yielded()[i + 1];
    while (next->producer() != nullptr && next->producer()->Is("assign")) next = next->producer()->operands()[0];
    if (next != body.args()[i]) continue;
    Value* first = loop.arg("inputs").values[i];
    body.args()[i]->ReplaceUsesWith(first);
    loop.result_slots()[0][i]->ReplaceUsesWith(first);
  }
}

Values Pick(const Values& values, const Ints& indices) {
  Values picked;
  for (int64_t index : indices) picked.push_back(values[index]);
  return picked;
}

Operation& KeepResults(Operation& op, const Ints& kept) {
  const bool loops = op.Is("while");
  Operation& slim = op.block().Insert(&op, op.schema(), op.args(), op.location());
  if (loops) {
    const Values& inputs = op.arg("inputs").values;
    slim.SetArg("inputs", Pick(inputs, kept));
    for (int64_t i = 0; i < inputs.count(); ++i) {
      Value& arg = *op.region(0).args()[i];
      // Only unused ops still read an argument that is dropped, so any value will do for them.
      arg.ReplaceUsesWith(kept.Contains(i) ? slim.region(0).AddArg(arg.type()) : inputs[i]);
    }
  }
  for (int i = 0; i < op.region_count(); ++i) {
    Block& region = op.region(i);
    const Values yielded = region.yielded();
    region.ops().back().SetArg("x", loops ? yielded.Slice(0, 1) + Pick(yielded.Slice(1), kept) : Pick(yielded, kept));
    while (!region.ops().empty()) slim.region(i).Adopt(nullptr, region.ops().front());
  }
  const Values results = Pick(op.results(), kept);
  std::vector<Type> types;
  for (const Value* result : results) types.push_back(result->type());
  slim.SetResultTypes(0, std::move(types));
  for (int64_t i = 0; i < results.count(); ++i) {
    slim.result_slots()[0][i]->set_name(results[i]->name());
    results[i]->ReplaceUsesWith(slim.result_slots()[0][i]);
  }
  op.Erase();
  return slim;
}

}  // namespace

Operation& DropUnusedResults(Operation& op) {
  const Values results = op.results();
  std::optional<Needs> needs;
  if (op.Is("while")) {
    BypassInvariants(op);
    needs.emplace(op);
  }
  Ints kept;
  for (int64_t i = 0; i < results.count(); ++i) {
    if (needs ? needs->Has(results[i]) : !results[i]->users().empty()) kept.push_back(i);
  }
  return kept.size() == results.size() ? op : KeepResults(op, kept);
}

}  // namespace pirlift
