// What the losses and their gradients share.
#pragma once

#include "ir/core/builder.h"

namespace pirlift {

// Class numbers for the scores along `axis`, which `label` has with size 1 or not at all.
struct HardLabels {
  HardLabels(Term scores, Term label, int64_t axis, int64_t ignore_index);

  // The score of each label, with `axis` kept as a 1. An ignored label picks the first.
  Term Pick(Term scores) const;
  // Like the scores: 1 at each label that is not ignored, and 0 elsewhere.
  Term OneHot(Term scores) const;

  int64_t axis;
  Term counted;  // false where the label is the ignored one
  Term index;
};

// The cross entropy of `label` and some probabilities or their logarithms, with `axis` kept as a 1.
Term CrossEntropy(Term scores, bool are_logarithms, Term label, bool soft_label, int64_t axis, int64_t ignore_index);

// A weight for each element of a sigmoid cross entropy: 0 if it is ignored, and else 1, or 1 over their count.
Term SigmoidLossWeights(Term label, int64_t ignore_index, bool normalize);

// Quadratic for magnitudes up to `delta`, and linear beyond.
Term Huber(Term residual, double delta);

}  // namespace pirlift
