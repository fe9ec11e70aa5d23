// The names in PIR JSON that both reading and writing need.
#pragma once

#include <array>
#include <string_view>

#include "ir/core/dtype.h"

namespace pirlift {

// By DType.
inline constexpr std::array<std::string_view, kDTypeCount> kPirElementTypes = {
    "0.t_undefined", "0.t_bool", "0.t_ui8", "0.t_i8",  "0.t_i16", "0.t_i32", "0.t_i64",
    "0.t_f16",       "0.t_bf16", "0.t_f32", "0.t_f64", "0.t_c64", "0.t_c128"};

// By the number that stands for a dialect, the prefix of its ops' names.
inline constexpr std::array<std::string_view, 5> kPirDialects = {"builtin.", "", "cf.", "custom_op.", "dist_op."};

inline constexpr std::string_view kPirUndefinedDType = "Undefined(ALL_DTYPE)";

}  // namespace pirlift
