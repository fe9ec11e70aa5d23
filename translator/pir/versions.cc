#include "translator/pir/versions.h"

#include "translator/targets/in_place.h"

namespace pirlift {
namespace {

// The attributes that went from 32 to 64 bits, in the op and its gradient.
constexpr std::pair<std::string_view, std::string_view> kWidened[] = {
    {"bicubic_interp", "scale"},
    {"bilinear_interp", "scale"},
    {"expand_as", "target_shape"},
    {"group_norm", "epsilon"},
    {"kthvalue", "k"},
    {"leaky_relu", "negative_slope"},
    {"linear_interp", "scale"},
    {"logit", "eps"},
    {"lp_pool2d", "paddings"},
    {"lp_pool2d", "strides"},
    {"nearest_interp", "scale"},
    {"pad3d", "pad_value"},
    {"pool2d", "paddings"},
    {"pool2d", "strides"},
    {"pool3d", "kernel_size"},
    {"pool3d", "paddings"},
    {"pool3d", "strides"},
    {"softplus", "beta"},
    {"softplus", "threshold"},
    {"top_p_sampling", "seed"},
    {"trilinear_interp", "scale"},
};

AttrKind Wide(AttrKind kind) {
  if (kind == AttrKind::kI32) return AttrKind::kI64;
  if (kind == AttrKind::kI32s) return AttrKind::kI64s;
  return kind == AttrKind::kF32 ? AttrKind::kF64 : AttrKind::kF64s;
}

}  // namespace

void UpgradeOp(PirOp& op) {
  std::string_view forward = PureName(op.name);
  if (forward.ends_with("_grad")) forward.remove_suffix(5);
  for (const auto& [name, widened] : kWidened) {
    if (name != forward) continue;
    for (PirAttr& attr : op.attrs) {
      if (attr.name == widened) attr.kind = Wide(attr.kind);
    }
  }
  if (op.name.starts_with("repeat_interleave")) op.attrs.push_back({"output_size", -1, AttrKind::kI64});
}

}  // namespace pirlift
