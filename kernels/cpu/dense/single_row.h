// One row times packed panels. Loading the weights is all that it costs, and several panels side by side load quickest.
#pragma once

#include "kernels/cpu/dense/blocking.h"

namespace pirlift::cpu {

// Multiplies those of `panels` that have the usual width, and returns the others.
Range MultiplySingleRow(const float* row, const Panels& right, Range panels, const Output& output);

}  // namespace pirlift::cpu
