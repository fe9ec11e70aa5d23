#include "kernels/cpu/ops/conv_chain.h"
#include "kernels/cpu/passes/passes.h"

namespace pirlift::cpu {
namespace {

void JoinToEarlierChain(Program& program, Operation& op) {
  const std::shared_ptr<ConvChain> next = ProducerOf<ConvChain>(&op);
  if (!next || !next->CanFollowAnother() || OnlyUser(op.operands()[0]) == nullptr) return;
  const Operation* before = op.operands()[0]->producer();
  const std::shared_ptr<ConvChain> chain = ProducerOf<ConvChain>(before);
  if (!chain) return;
  chain->Append(*next, before->operands().count());
  ReplaceByProducer(program, op.result(), chain, before->operands() + op.operands().Slice(1), before->location());
}

// Whether a formula's operand can come band by band from the chain that computes it.
bool CanFlow(const Pointwise& formula, const Operation& op, int64_t index) {
  const Value* value = op.operands()[index];
  const Type& result = op.result()->type();
  return OnlyUser(value) != nullptr && ProducerOf<ConvChain>(value->producer()) && !formula.Repeats(index) &&
         value->type().dim(0).Is(result.dim(0)) && value->type().dim(3).Is(result.dim(3)) &&
         !value->type().dim(1).Is(1);
}

void AbsorbFormulas(Program& program, Operation& op) {
  const std::shared_ptr<ConvChain> chain = ProducerOf<ConvChain>(&op);
  if (!chain || !chain->ReadsInputAsItIs() || OnlyUser(op.operands()[0]) == nullptr) return;
  const Operation& source = *op.operands()[0]->producer();
  const auto* assembly = dynamic_cast<const Assembly*>(source.payload().get());
  if (assembly == nullptr) return;
  Prologue prologue;
  for (const Assembly::Part& part : assembly->parts()) {
    prologue.parts.push_back({std::dynamic_pointer_cast<const Pointwise>(part.producer)});
    if (!prologue.parts.back().formula) return;
  }

  const Values read = source.operands();
  const Ints all = Iota(read.count());
  auto lead = std::ranges::find_if(all, [&](int64_t index) {
    return prologue.parts.size() == 1 && CanFlow(*prologue.parts[0].formula, source, index);
  });
  const bool flows = lead != all.end();
  if (!flows) lead = std::ranges::find_if(all, [&](int64_t index) { return IsF32(read[index]); });
  if (lead == all.end()) return;

  Values operands = op.operands().Replaced(0, read[*lead]);
  for (size_t i = 0; i < prologue.parts.size(); ++i) {
    Prologue::Part& part = prologue.parts[i];
    const int64_t first = assembly->parts()[i].first_operand;
    for (int64_t index = first; index < first + part.formula->operand_count(); ++index) {
      part.operands.push_back(index == *lead ? 0 : operands.count());
      if (index != *lead) operands.push_back(read[index]);
    }
  }
  chain->Prepend(std::move(prologue), flows);
  ReplaceByProducer(program, op.result(), chain, operands, op.location());
}

}  // namespace

void JoinChains(Program& program) {
  program.body().Walk([&](Operation& op) { JoinToEarlierChain(program, op); });
}

void FeedChains(Program& program) {
  program.body().Walk([&](Operation& op) { AbsorbFormulas(program, op); });
  JoinChains(program);
}

}  // namespace pirlift::cpu
