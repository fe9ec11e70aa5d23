#include "tools/api/c_options.h"

#include <variant>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "tools/tasks/edits.h"

namespace pirlift {
namespace {

using Target = std::variant<bool*, int*, int64_t*, double*, std::string*, std::vector<std::string>*>;

// False if `text` is no such value.
template <class T>
bool Assign(const std::string& text, T* target) {
  if constexpr (std::is_same_v<T, bool>) {
    return absl::SimpleAtob(text.empty() ? "true" : text, target);
  } else if constexpr (std::is_integral_v<T>) {
    return absl::SimpleAtoi(text, target);
  } else if constexpr (std::is_same_v<T, double>) {
    return absl::SimpleAtod(text, target);
  } else if constexpr (std::is_same_v<T, std::string>) {
    *target = text;
  } else {
    target->push_back(text);
  }
  return !text.empty();
}

void Parse(const char* const* list, const std::map<std::string, Target>& targets) {
  for (; list != nullptr && *list != nullptr; ++list) {
    const std::pair<std::string, std::string> option = absl::StrSplit(*list, absl::MaxSplits('=', 1));
    const auto found = targets.find(option.first);
    const auto name_of = [](std::string* out, const auto& target) { *out += target.first; };
    if (found == targets.end()) {
      Fail("there is no option ", Quoted(option.first), " here, only ", absl::StrJoin(targets, ", ", name_of));
    }
    Require(std::visit([&](auto* target) { return Assign(option.second, target); }, found->second), "the option ",
            option.first, " cannot be ", Quoted(option.second));
  }
}

}  // namespace

ReadOptions ParseReadOptions(const char* const* list) {
  ReadOptions options;
  bool no_weights = false;
  Parse(list, {{"params", &options.params}, {"shape", &options.shapes}, {"no-weights", &no_weights}});
  if (no_weights) options.weights = WeightsPolicy::kNone;
  return options;
}

InspectOptions ParseInspectOptions(const char* const* list) {
  InspectOptions options;
  Parse(list, {{"ops", &options.ops}, {"device", &options.device}});
  return options;
}

Edits ParseEdits(const char* const* list) {
  Edits edits;
  std::vector<std::string> renames;
  Parse(list, {{"inputs", &edits.inputs},
               {"outputs", &edits.outputs},
               {"shape", &edits.shapes},
               {"simplify", &edits.simplify},
               {"rename", &renames}});
  edits.renames = ParseRenames(renames);
  return edits;
}

WriteOptions ParseWriteOptions(const char* const* list) {
  WriteOptions options;
  Parse(list, {{"paddle", &options.paddle},
               {"force", &options.force},
               {"no-weights", &options.no_weights},
               {"verify", &options.verify}});
  return options;
}

PredictorOptions ParsePredictorOptions(const char* const* list) {
  PredictorOptions options;
  Parse(list, {{"device", &options.device},
               {"threads", &options.threads},
               {"no-fallback", &options.no_fallback},
               {"max-memory", &options.max_memory},
               {"timeout", &options.timeout},
               {"precision", &options.precision}});
  return options;
}

}  // namespace pirlift
