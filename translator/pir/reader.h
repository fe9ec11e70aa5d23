#pragma once

#include <vector>

#include "ir/core/program.h"
#include "ir/shape/input_symbols.h"
#include "translator/pir/document.h"
#include "translator/weights/stored_weights.h"

namespace pirlift {

DeclaredWeights StoredWeightsOf(const PirDocument& document);

// Types are inferred anew. An op that cannot be read becomes a `builtin.opaque` op, so that every blocker is found at
// once. `weights` may be empty.
Program ReadPir(const PirDocument& document, const Program::Weights& weights = {},
                const std::vector<ShapeRequest>& shapes = {});

}  // namespace pirlift
