#include "ir/shape/input_symbols.h"

#include <array>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "ir/core/verifier.h"

namespace pirlift {
namespace {

Dim ParseRequestedDim(const std::string& word) {
  int64_t size = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), size);
  if (error == std::errc() && end == word.data() + word.size() && size >= 0) return size;
  const auto in_name = [](char letter) { return absl::ascii_isalnum(letter) || letter == '_'; };
  Require(absl::ascii_isalpha(word[0]) && std::all_of(word.begin(), word.end(), in_name),
          "a dim is a size such as 224 or, to leave it free, a name such as H, but not ", Quoted(word));
  VerifySymbolName(word);
  return Dim::Symbol(word);
}

}  // namespace

Type SymbolicInput(DType dtype, const Ints& sizes, int64_t lod_levels, int input_index) {
  constexpr std::array<std::string_view, kMaxRank + 1> kLetters = {
      "", "N", "NL", "NLK", "NCHW", "NCTHW", "NCTHWU", "NCTHWUV", "NCTHWUVX", "NCTHWUVXY"};
  if (sizes.count() > kMaxRank) Exhausted("an input has rank ", sizes.count(), ", and the limit is ", kMaxRank);
  const bool channels_last = sizes.count() == 4 && sizes[1] < 0 && sizes[3] > 0 && sizes[3] <= 4;
  const std::string_view letters = channels_last ? "NHWC" : kLetters[sizes.count()];
  const std::string suffix = input_index == 0 ? "" : Text(input_index);
  Type type(dtype, ToShape(sizes));
  for (int64_t axis = 0; axis < sizes.count(); ++axis) {
    if (sizes[axis] < 0) type.shape[axis] = Dim::Symbol(Text(letters[axis], suffix));
  }
  if (lod_levels > kMaxRank) Exhausted("an input has ", lod_levels, " LoD levels, and the limit is ", kMaxRank);
  for (int64_t level = 0; level < lod_levels; ++level) {
    type.lod.push_back(Dim::Symbol(Text('S', suffix, level == 0 ? "" : Text('_', level))));
  }
  return type;
}

ShapeRequest ShapeRequest::Parse(std::string_view text) {
  const size_t equals = text.rfind('=');
  ShapeRequest request;
  if (equals != std::string_view::npos) request.input = text.substr(0, equals);
  const std::vector<std::string> words =
      absl::StrSplit(std::string(text.substr(equals + 1)), absl::ByAnyChar(", []()"), absl::SkipEmpty());
  for (const std::string& word : words) request.shape.push_back(ParseRequestedDim(word));
  if (request.shape.count() > kMaxRank) Exhausted("a shape has rank ", words.size(), ", and the limit is ", kMaxRank);
  return request;
}

const ShapeRequest* FindRequest(const std::vector<ShapeRequest>& requests, const std::string& input,
                                const Strings& inputs) {
  const ShapeRequest* found = nullptr;
  for (const ShapeRequest& request : requests) {
    if (request.input.empty()) {
      Require(inputs.size() == 1, "the model has ", inputs.size(),
              " inputs, so a shape must name one: NAME=1,3,224,224");
    } else if (!inputs.Contains(request.input)) {
      Fail("the model has no input ", Quoted(request.input), Suggestion(request.input, inputs));
    }
    if (request.input.empty() || request.input == input) found = &request;
  }
  return found;
}

}  // namespace pirlift
