#include <cmath>

#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

// PIR's pow takes only a literal exponent.
void ConvertPow(LegacyOp& op) {
  const Term x = op.In("X");
  const Argument factor = op.Arg("factor");
  op.Bind("Out", factor.values.empty() ? x.Op("pow", {factor})
                                       : Binary("elementwise_pow", x, ScalarOf(op.builder(), factor, x.dtype())));
}

Term RoundHalfAway(Term x) {
  const Term whole = x.Op("trunc");
  return Where((x - whole).Op("abs") >= 0.5, whole + x.Op("sign"), whole);
}

// Legacy releases send halves away from zero, and PIR's round sends them to even.
void ConvertRound(LegacyOp& op) {
  const Term x = op.In("X");
  const int64_t decimals = op.Int("decimals");
  if (!IsFloat(x.dtype())) return op.Bind("Out", x.Op("round", {decimals}));
  if (decimals == 0) return op.Bind("Out", x.type().contents ? x : RoundHalfAway(x));
  const double unit = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  op.Bind("Out", decimals > 0 ? RoundHalfAway(x * unit) / unit : RoundHalfAway(x / unit) * unit);
}

const ConverterTable kConverters = {{"pow", ConvertPow}, {"round", ConvertRound}};

}  // namespace
}  // namespace pirlift
