#include "translator/weights/stored_weights.h"

#include <list>
#include <optional>

#include "translator/weights/records.h"

namespace pirlift {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kAdvice =
    ". They may be another model's, or from another export; name the right ones with --params";

void CheckFits(const Tensor& tensor, const std::string& name, const DeclaredWeight& declared, const fs::path& file) {
  const auto same = [](int64_t size, int64_t wanted) { return wanted < 0 || size == wanted; };
  // Scalars were stored as [1], and variables that nothing gave a shape declare none.
  const bool fits =
      declared.shape.empty() || (tensor.rank() == 0 && declared.shape == Ints{1}) ||
      std::equal(tensor.shape().begin(), tensor.shape().end(), declared.shape.begin(), declared.shape.end(), same);
  // Quantizers store the levels of a weight that stays declared as a float.
  const bool quantized = tensor.dtype() == DType::kI8 && IsFloat(declared.dtype);
  if (!fits || (tensor.dtype() != declared.dtype && !quantized)) {
    Fail("the weights in ", Quoted(file.string()), " do not fit the program: ", Quoted(name), " is declared as ",
         ShortNameOf(declared.dtype), declared.shape, " but stored as ", tensor, kAdvice);
  }
}

// A name may hold slashes, but must not lead out of the folder.
std::optional<fs::path> FileOfVariable(const fs::path& folder, const std::string& name) {
  const fs::path relative = fs::path(name).lexically_normal();
  const bool escapes = relative.empty() || relative.is_absolute() || *relative.begin() == "..";
  return escapes || name.contains('\0') ? std::nullopt : std::optional(folder / relative);
}

Program::Weights ReadSeparate(const fs::path& folder, const DeclaredWeights& declared) {
  Program::Weights weights;
  for (const auto& [name, type] : declared) {
    const std::optional<fs::path> file = FileOfVariable(folder, name);
    std::error_code ignored;
    if (file && fs::is_regular_file(*file, ignored))
      weights.merge(ReadCombinedWeights(MappedFile(*file), {{name, type}}));
  }
  return weights;
}

}  // namespace

Program::Weights ReadCombinedWeights(const MappedFile& combined, const DeclaredWeights& declared) {
  const fs::path& file = combined.path();
  std::vector<Tensor> records = ReadTensorRecords(combined);
  if (records.size() != declared.size()) {
    Fail("the weights in ", Quoted(file.string()), " do not fit the program: it declares ", declared.size(),
         " and the file holds ", records.size(), kAdvice);
  }
  Program::Weights weights;
  auto record = records.begin();
  for (const auto& [name, type] : declared) {
    CheckFits(*record, name, type, file);
    weights.emplace_hint(weights.end(), name, std::move(*record++));
  }
  return weights;
}

Program::Weights ReadStoredWeights(const fs::path& source, const DeclaredWeights& declared) {
  std::error_code ignored;
  return fs::is_directory(source, ignored) ? ReadSeparate(source, declared)
                                           : ReadCombinedWeights(MappedFile(source), declared);
}

void WriteStoredWeights(const fs::path& target, const Program::Weights& weights,
                        const std::function<void(const fs::path&)>& check) {
  std::error_code ignored;
  const bool separate = !target.has_filename() || fs::is_directory(target, ignored);
  std::list<OutputFile> files;  // newest first, so that a failure empties each new folder before removing it
  for (const auto& [name, tensor] : weights) {
    if (separate || files.empty()) {
      const std::optional<fs::path> path = separate ? FileOfVariable(target, name) : target;
      Require(path.has_value(), "the variable ", Quoted(name), " cannot have a file of its own inside the folder");
      check(*path);
      files.emplace_front(*path);
    }
    WriteTensorRecord(tensor, files.front());
    if (separate) files.front().Close();
  }
  for (OutputFile& file : files) file.Commit();
}

}  // namespace pirlift
