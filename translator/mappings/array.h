#pragma once

#include "translator/legacy/legacy_op.h"

namespace pirlift {

// `slice` or `strided_slice` of a tensor array.
void ConvertArraySlice(LegacyOp& op);

}  // namespace pirlift
