#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

// Paddle 3.0 dropped the suffix of `layer_offset_lod`.
void ConvertTdmSampler(LegacyOp& op) {
  OpDraft draft = op.Draft();
  if (op.HasAttr("layer_offset")) draft["layer_offset"] = op.Attr("layer_offset");
  op.Emit(std::move(draft));
}

const ConverterTable kConverters = {{"tdm_sampler", ConvertTdmSampler}};

}  // namespace
}  // namespace pirlift
