#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

// Programs saved after Paddle's oneDNN passes have a bias and a relu inside the convolution.
void ConvertConv2d(LegacyOp& op) {
  Term out = op.Emit(op.Draft())["out"];
  if (!op.HasAttr("use_mkldnn") || !op.Bool("use_mkldnn") || !IsFloat(out.dtype())) return;
  if (op.Has("Bias"))
    out = out + Reshape(op.In("Bias"), op.String("data_format") == "NHWC" ? Ints{-1} : Ints{-1, 1, 1});
  const std::string activation = op.Bool("fuse_relu") ? "relu" : op.String("fuse_activation");
  if (!activation.empty() && activation != "relu")
    Unsupported("pirlift does not handle its fused ", Quoted(activation));
  op.Bind("Output", activation.empty() ? out : out.Op("relu"));
}

const ConverterTable kConverters = {{"conv2d", ConvertConv2d}};

}  // namespace
}  // namespace pirlift
