#pragma once

#include <string>

#include "ir/core/program.h"

namespace pirlift {

// The program for Graphviz: an op is a box that lists its attributes and weights, an edge shows its value's type, and
// a region is a cluster.
std::string PrintDot(const Program& program);

}  // namespace pirlift
