#include "ir/shape/regions.h"

#include "ir/shape/inference.h"

namespace pirlift {

void InferRegionOp(Operation& op, Program& /*program*/) { Unsupported(op.name(), " has no shape rule"); }

}  // namespace pirlift
