#pragma once

#include <array>
#include <vector>

#include "kernels/executor/arena.h"
#include "kernels/executor/plan.h"

namespace pirlift {

// What a step's shape rule last saw and said. The rule runs again only when that changes.
struct StepShapes {
  struct Read {
    int operand;
    Tensor elements;
  };

  bool valid = false;
  std::vector<Type> operands;
  std::vector<Read> reads;  // operands whose elements the rule looked at
  std::vector<Type> results;
  std::vector<Ints> sizes;  // of each result; -1 where the kernel decides
  std::shared_ptr<void> memo;
};

// The memory of one call. It is kept for later calls, and no two use it at once.
struct Frame {
  Frame(int slot_count, int step_count, ThreadPool& pool) : slots(slot_count), shapes(step_count), pool(pool) {}

  // A tensor that can outlive the frame.
  Tensor Detach(const Tensor& tensor) const;

  std::array<Arena, 2> arenas;  // one for each branch; first, so that they outlive the slots
  std::vector<Tensor> slots;
  std::vector<StepShapes> shapes;
  ThreadPool& pool;
  uint64_t seed = 0;
  std::vector<std::unique_ptr<Frame>> by_thread;  // for groups of images
};

// Runs one step that is a kernel or a view: infers its shapes if they changed, and serves its KernelContext.
class StepRunner final : public RuleContext {
 public:
  StepRunner(const Step& step, Frame& frame, int64_t branch = 0)
      : RuleContext(*step.op, nullptr),
        step_(step),
        frame_(frame),
        arena_(frame.arenas[branch]),
        shapes_(frame.shapes[step.id]) {}

  static const StepRunner& Of(KernelContext& k) { return static_cast<const StepRunner&>(k.shapes()); }

  void Run();
  std::string_view device() const { return step_.device; }

 private:
  friend class KernelContext;

  const Type& OperandType(int param, int64_t index) const override;
  const Tensor* Data(int param, int64_t index) const override;

  int OperandIndex(int param, int64_t index) const;
  int ResultIndex(std::string_view result, int64_t index) const;
  Tensor& Operand(int operand) const { return frame_.slots[step_.operands[operand].slot]; }
  Tensor& Result(int result) const { return frame_.slots[step_.results[result].slot]; }
  bool ShapesHold() const;
  void InferShapes();
  void RunView();
  void FinishResults(const Tensor& lod_source);

  const Step& step_;
  Frame& frame_;
  Arena& arena_;
  StepShapes& shapes_;
  std::vector<Tensor> converted_;  // operands that the kernel asked for in another type
};

// The tensor in an operand's slot, moved out if this is its last use.
Tensor TakeOperand(Frame& frame, const Step::Operand& operand);

// Runs one op without regions on the reference kernels. Results that nothing uses may be left undefined.
std::vector<Tensor> Evaluate(const Operation& op, const std::vector<Tensor>& operands, ThreadPool& pool);

}  // namespace pirlift
