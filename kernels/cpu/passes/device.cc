#include "ir/passes/dead_code.h"
#include "kernels/executor/compiled_model.h"
#include "kernels/executor/fold_constants.h"

namespace pirlift {
namespace {

void Optimize(Program& program, ThreadPool& pool) {
  FoldConstants(program, pool);
  RemoveDeadCode(program);
}

const DeviceTable kDevices = {{"cpu", Optimize}};

}  // namespace
}  // namespace pirlift
