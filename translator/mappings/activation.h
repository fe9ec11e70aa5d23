#pragma once

#include "translator/legacy/legacy_op.h"

namespace pirlift {

// Later releases still accept the constants of relu6, swish and hard_swish, but compute with the usual ones.
inline double ActivationConstant(LegacyOp& op, std::string_view name, double usual) {
  const double saved = op.Real(name);
  return op.SavedSince(2, 5) ? usual : saved;
}

}  // namespace pirlift
