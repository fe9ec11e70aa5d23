#include "translator/legacy/legacy_op.h"
#include "translator/targets/changed_meanings.h"

namespace pirlift {
namespace {

// PIR's pow takes only a literal exponent.
void ConvertPow(LegacyOp& op) {
  const Term x = op.In("X");
  const Argument factor = op.Arg("factor");
  op.Bind("Out", factor.values.empty() ? x.Op("pow", {factor})
                                       : Binary("elementwise_pow", x, ScalarOf(op.builder(), factor, x.dtype())));
}

// Legacy releases send halves away from zero, and PIR's round sends them to even.
void ConvertRound(LegacyOp& op) {
  const Term x = op.In("X");
  const int64_t decimals = op.Int("decimals");
  if (!IsFloat(x.dtype())) return op.Bind("Out", x.Op("round", {decimals}));
  op.Bind("Out", decimals == 0 && x.type().contents ? x : RoundHalfAway(x, decimals));
}

const ConverterTable kConverters = {{"pow", ConvertPow}, {"round", ConvertRound}};

}  // namespace
}  // namespace pirlift
