// Joins anything printable into a string. Kept free of heavy headers, since every op file includes it.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace pirlift {

inline void AppendText(std::string& out, std::string_view text) { out += text; }
// The shortest digits that read back as the same number.
void AppendText(std::string& out, double number);
template <std::integral T>
void AppendText(std::string& out, T number) {
  if constexpr (std::same_as<T, char>) {
    out += number;
  } else if constexpr (std::same_as<T, bool>) {
    out += number ? "true" : "false";
  } else {
    out += std::to_string(number);
  }
}
template <class T>
  requires requires(const T& item) { item.ToString(); }
void AppendText(std::string& out, const T& item) {
  out += item.ToString();
}
template <class T>
void AppendText(std::string& out, const std::vector<T>& items) {
  out += '[';
  for (size_t i = 0; i < items.size(); ++i) {
    if (i > 0) out += ',';
    AppendText(out, items[i]);
  }
  out += ']';
}

template <class... Parts>
std::string Text(const Parts&... parts) {
  std::string out;
  (AppendText(out, parts), ...);
  return out;
}

// `text` in double quotes with control characters escaped, so that a name from a file stays text wherever it is shown.
std::string Quoted(std::string_view text);

// "; did you mean ...?" with the few of `known` that are spelled most like `name`, or nothing if none is close.
std::string Suggestion(std::string_view name, const std::vector<std::string>& known);

}  // namespace pirlift
