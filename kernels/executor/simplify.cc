#include "kernels/executor/simplify.h"

#include "ir/passes/common_subexpressions.h"
#include "ir/passes/dead_code.h"
#include "ir/passes/fold_batch_norm.h"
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

}  // namespace pirlift
