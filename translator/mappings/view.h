#pragma once

#include "translator/legacy/legacy_op.h"

namespace pirlift {

// LegacyOp::Emit, for the few ops whose `Out` could be 0-D while other ops still gave [1].
void EmitKeepingZeroRank(LegacyOp& op, OpDraft draft);

}  // namespace pirlift
