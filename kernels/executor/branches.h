#pragma once

#include "kernels/executor/plan.h"

namespace pirlift {

// A recurrent op on one sequence cannot be shared out, but the two directions of a layer can run at once. Finds those,
// each with the steps that lead up to it, and sets the `branches` of the first step.
void FindBranches(std::vector<Step>& steps);

}  // namespace pirlift
