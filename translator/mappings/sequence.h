// Formulas on batches of sequences, from ops that PIR has.
#pragma once

#include "ir/ops/terms.h"

namespace pirlift {

// The int64 length of each sequence of `x`, and `x` in sequences of such lengths.
Term SequenceLengths(Term x);
Term WithOffsetsOf(Term x, Term lengths);
// `x` with all the LoD levels of `like`, in Paddle as well.
Term ResetLod(Term x, Term like);
// `x` with each row a sequence of its own.
Term OneRowEach(Term x);
// Row i of `x` for each row of sequence i of `like`, with the LoD of that.
Term ExpandAs(Term x, Term like);

}  // namespace pirlift
