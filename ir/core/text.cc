#include "ir/core/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>
#include <utility>

#include "absl/strings/escaping.h"

namespace pirlift {
namespace {

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

void AppendText(std::string& out, double number) {
  std::array<char, 32> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

std::string Quoted(std::string_view text) { return Text('"', absl::Utf8SafeCEscape({text.data(), text.size()}), '"'); }

std::string Suggestion(std::string_view name, const std::vector<std::string>& known) {
  constexpr size_t kShown = 3;
  constexpr size_t kCompared = 128;
  std::vector<std::pair<size_t, std::string_view>> close;
  for (std::string_view candidate : known) {
    const size_t distance = EditDistance(name.substr(0, kCompared), candidate.substr(0, kCompared));
    if (distance <= 1 + name.size() / 2 || known.size() <= kShown) close.emplace_back(distance, candidate);
  }
  std::sort(close.begin(), close.end());
  std::string out;
  for (size_t i = 0; i < std::min(kShown, close.size()); ++i) {
    out += Text(i == 0 ? "; did you mean " : " or ", Quoted(close[i].second));
  }
  return out.empty() ? out : out + "?";
}

}  // namespace pirlift
