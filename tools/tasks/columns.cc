#include "tools/tasks/columns.h"

#include "absl/strings/str_format.h"

namespace pirlift {

std::string Columns(const std::vector<Strings>& rows, std::string_view alignment) {
  constexpr size_t kWidest = 48;  // one long cell does not push the other rows apart
  std::vector<size_t> widths(alignment.size());
  for (const Strings& row : rows) {
    for (int64_t i = 0; i < row.count(); ++i) widths[i] = std::max(widths[i], std::min(row[i].size(), kWidest));
  }
  std::string out;
  for (const Strings& row : rows) {
    for (int64_t i = 0; i < row.count(); ++i) {
      const std::string padding(widths[i] - std::min(widths[i], row[i].size()), ' ');
      out += "  " + (alignment[i] == 'r' ? padding + row[i] : row[i] + padding);
    }
    out.erase(out.find_last_not_of(' ') + 1);
    out += '\n';
  }
  return out;
}

std::string Rounded(double number) {
  std::string_view prefixes = " kMGTPE";
  for (; number >= 999.5 && prefixes.size() > 1; number /= 1000) prefixes.remove_prefix(1);
  return absl::StrFormat("%.3g %s", number, prefixes[0] == ' ' ? "" : std::string(1, prefixes[0]));
}

}  // namespace pirlift
