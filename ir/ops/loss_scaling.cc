#include "ir/ops/support/formulas.h"

namespace pirlift {
namespace {

// As on Paddle's CPU, the first tensor that is not finite and all after it are multiplied by zero.
void ExpandCheckFiniteAndUnscale(Expansion& e) {
  const Term inverse = 1 / Item(e.In("scale"));
  Term finite;
  for (const Term& x : e.Ins("x")) {
    const Term own = x.Op("isfinite").Op("all");
    finite = finite ? And(finite, own) : own;
    e.Set("out", Cast(Cast(x, inverse.dtype()) * Masked(inverse, finite), x.dtype()));
  }
  e.Set("found_infinite", Reshape(finite.Op("logical_not"), Ints{1}));
}

void ExpandUpdateLossScaling(Expansion& e) {
  const Term overflowed = Item(e.In("found_infinite"));
  for (const Term& x : e.Ins("x")) e.Set("out", Where(overflowed, 0, x));

  const Term scale = e.In("prev_loss_scaling");
  const Term good = Where(overflowed, 0, e.In("in_good_steps") + 1);
  const Term bad = Masked(e.In("in_bad_steps") + 1, overflowed);
  const Term grows = And(Item(Equal(good, e.Real("incr_every_n_steps"))), overflowed.Op("logical_not"));
  const Term shrinks = And(Item(Equal(bad, e.Real("decr_every_n_nan_or_inf"))), overflowed);
  const Term larger = scale * e.Real("incr_ratio");
  const Term smaller = Maximum(scale * e.Real("decr_ratio"), 1);
  const Term next = Where(shrinks, smaller, Where(And(larger.Op("isfinite"), grows), larger, scale));

  const Term stopped = ScalarOf(e.builder(), e.Arg("stop_update"), DType::kBool);
  e.Set("loss_scaling", Where(stopped, scale, next));
  e.Set("out_good_steps", Where(stopped, e.In("in_good_steps"), Where(grows, 0, good)));
  e.Set("out_bad_steps", Where(stopped, e.In("in_bad_steps"), Where(shrinks, 0, bad)));
}

const ExpansionTable kExpansions = {{"check_finite_and_unscale", ExpandCheckFiniteAndUnscale},
                                    {"update_loss_scaling", ExpandUpdateLossScaling}};

}  // namespace
}  // namespace pirlift
