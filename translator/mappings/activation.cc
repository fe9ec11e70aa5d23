#include "translator/mappings/activation.h"

namespace pirlift {
namespace {

void ConvertRelu6(LegacyOp& op) {
  const double threshold = ActivationConstant(op, "threshold", 6);
  op.Bind("Out", threshold == 6 ? op.In("X").Op("relu6") : op.In("X").Op("hardtanh", {0.0, threshold}));
}

void ConvertSwish(LegacyOp& op) {
  const Term x = op.In("X");
  const double beta = ActivationConstant(op, "beta", 1);
  op.Bind("Out", beta == 1 ? x.Op("swish") : x * x.Op("scale", {beta}).Op("sigmoid"));
}

void ConvertHardSwish(LegacyOp& op) {
  const Term x = op.In("X");
  const double threshold = ActivationConstant(op, "threshold", 6);
  const double scale = ActivationConstant(op, "scale", 6);
  const double offset = ActivationConstant(op, "offset", 3);
  if (threshold == 6 && scale == 6 && offset == 3) return op.Bind("Out", x.Op("hardswish"));
  op.Bind("Out", (x + offset).Op("hardtanh", {0.0, threshold}) * x / scale);
}

void ConvertLeakyRelu(LegacyOp& op) {
  const Term x = op.In("X");
  const double alpha = op.Real("alpha");
  const bool takes_larger = alpha > 1 && op.SavedBefore(2, 0);
  op.Bind("Out", takes_larger ? Maximum(x, x * alpha) : x.Op("leaky_relu", {alpha}));
}

// Before 2.0 an element that was both above the threshold and below its negative was counted twice.
void ConvertHardShrink(LegacyOp& op) {
  const Term x = op.In("X");
  const double threshold = op.Real("threshold");
  if (threshold >= 0 || !op.SavedBefore(2, 0)) return op.Bind("Out", x.Op("hardshrink", {threshold}));
  op.Bind("Out", Where(x.Op("abs") < -threshold, x + x, x));
}

const ConverterTable kConverters = {{"relu6", ConvertRelu6},
                                    {"swish", ConvertSwish},
                                    {"hard_swish", ConvertHardSwish},
                                    {"leaky_relu", ConvertLeakyRelu},
                                    {"hard_shrink", ConvertHardShrink}};

}  // namespace
}  // namespace pirlift
