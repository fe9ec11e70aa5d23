// A sparse gradient (SelectedRows) holds only the rows that a step touched. pirlift holds it as a dense tensor whose
// other rows are zero, which most ops cannot tell apart.
#pragma once

#include "translator/legacy/desc.h"

namespace pirlift {

class Translator;

// A blocker if `op` reads a sparse gradient and would give another result from the dense one.
void RequireSameResultWhenDense(const Translator& translator, const OpDesc& op);

}  // namespace pirlift
