#pragma once

#include <functional>
#include <string_view>

#include "ir/core/program.h"

namespace pirlift {

bool LooksLikeTextProgram(std::string_view bytes);

// Reads what PrintProgram writes, verifies it, and infers its types and constraints anew. `load_weights`, if given, is
// called before that, since a small weight can decide a shape.
Program ParseProgram(std::string_view text, const std::function<void(Program&)>& load_weights = {});

}  // namespace pirlift
