#include "ir/passes/common_subexpressions.h"
#include "ir/passes/dead_code.h"
#include "ir/passes/fold_batch_norm.h"
#include "ir/passes/hoist_invariants.h"
#include "ir/passes/identities.h"
#include "kernels/cpu/passes/passes.h"
#include "kernels/executor/compiled_model.h"
#include "kernels/executor/fold_constants.h"
#include "kernels/executor/simplify.h"
#include "kernels/executor/thread_pool.h"
#include "kernels/xpu/placement.h"
#include "kernels/xpu/stretch.h"

namespace pirlift::xpu {
namespace {

Placement SimplifyAndPlace(Program& program, ThreadPool& pool) {
  const auto fold = [&](Program& folded) { FoldConstants(folded, pool); };
  RunDevicePasses(program, {cpu::MeasureInputsInstead, ApplyIdentities, fold, FoldBatchNorm, HoistInvariants,
                            MergeCommonSubexpressions, cpu::MakeChannelsLast, ApplyIdentities, fold});
  return Placement(program);
}

void Optimize(Program& program, const CompileOptions& options, ThreadPool& pool) {
  Accelerator& accelerator = GetAccelerator(options.device);
  const Placement placement = SimplifyAndPlace(program, pool);
  if (options.no_fallback) FailOnBlockers(placement.fallbacks, "run on xpu alone");
  const Capabilities device = accelerator.driver().capabilities();
  const Target target = {device, device.tf32 && options.precision == "tf32"};
  for (const std::vector<Operation*>& ops : placement.stretches) OutlineStretch(program, ops, accelerator, target);
  RemoveDeadCode(program);
}

const DeviceTable kDevices = {{.name = "xpu", .optimize = Optimize, .numbered = true}};

}  // namespace

std::vector<std::string> Fallbacks(const Program& program) {
  Program copy = program.Clone();
  ThreadPool pool(1);
  return SimplifyAndPlace(copy, pool).fallbacks;
}

}  // namespace pirlift::xpu
