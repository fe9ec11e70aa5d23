#pragma once

#include <string_view>

namespace pirlift {

// Windows editors put one in front of UTF-8 text.
inline std::string_view WithoutByteOrderMark(std::string_view bytes) {
  return bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

}  // namespace pirlift
