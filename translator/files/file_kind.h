#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace pirlift {

// For a file that is recognisably neither a program nor weights, what it is and what to do about it, worded to follow
// "<path> is ". Cheap enough to ask before parsing.
std::optional<std::string> DescribeForeignFile(std::string_view bytes);

// The same for any text, quoting its start: for a file that no reader of text has claimed.
std::optional<std::string> DescribeText(std::string_view bytes);

bool StartsLikeWeights(std::string_view bytes);

}  // namespace pirlift
