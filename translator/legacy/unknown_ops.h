#pragma once

#include <string_view>

namespace pirlift {

// Why a legacy op type that has no mapping cannot run.
std::string_view WhyOpCannotRun(std::string_view type);

}  // namespace pirlift
