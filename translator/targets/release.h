#pragma once

#include <cstdint>
#include <string_view>

namespace pirlift {

// The oldest Paddle that must load a file. What is written for 3.0 loads, and means the same, in every later release.
enum class Release : uint8_t { kPaddle26, kPaddle30, kPaddle33 };

// "2.6", or "3.0" to "3.3", with or without a patch number. 3.1 and 3.2 get 3.0's files.
Release ParseRelease(std::string_view text);
// Paddle 3.0
std::string_view NameOf(Release release);

}  // namespace pirlift
