#include "kernels/reference/support/routines.h"

#include "kernels/executor/step_runner.h"

namespace pirlift {

const Routines* RoutinesOf(KernelContext& k) { return RoutinesTable::Find(StepRunner::Of(k).device()); }

}  // namespace pirlift
