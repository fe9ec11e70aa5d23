#include "kernels/executor/simplify.h"

#include "ir/passes/common_subexpressions.h"
#include "ir/passes/dead_code.h"
#include "ir/passes/fold_batch_norm.h"
#include "ir/passes/fold_shapes.h"
#include "ir/shape/inference.h"
#include "kernels/executor/fold_constants.h"
#include "kernels/executor/thread_pool.h"

namespace pirlift {

void Simplify(Program& program) {
  ThreadPool pool(1);
  RemoveDeadCode(program);
  MergeCommonSubexpressions(program);
  FoldConstants(program, pool);
  RemoveDeadCode(program);
  FoldBatchNorm(program);
  MergeCommonSubexpressions(program);
  InferProgram(program);
}

void RunDevicePasses(Program& program, const std::vector<std::function<void(Program&)>>& passes) {
  FoldShapes(program);
  // Inference has recorded what the ops require, and the ops that replace them require no more.
  const Constraints::Conditional nothing_new(program.constraints());
  for (const auto& pass : passes) {
    pass(program);
    RemoveDeadCode(program);
  }
}

}  // namespace pirlift
