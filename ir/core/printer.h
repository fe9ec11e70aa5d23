// The text IR, which docs/text-ir.md describes.
#pragma once

#include <string>
#include <string_view>

#include "ir/core/program.h"

namespace pirlift {

// A text program starts with this word and the version of its format.
inline constexpr std::string_view kTextMagic = "pirlift";
inline constexpr int64_t kTextVersion = 1;

std::string PrintProgram(const Program& program);

// `name=value` for each literal of `op` that is not the default.
Strings PrintAttributes(const Operation& op);

// Whether `letter` may stand in a name without quotes.
bool IsNameLetter(char letter);

}  // namespace pirlift
