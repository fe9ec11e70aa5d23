// Between the public types and the ones inside. Not installed.
#pragma once

#include <optional>
#include <type_traits>
#include <vector>

#include "kernels/executor/compiled_model.h"
#include "pirlift/custom_op.h"
#include "pirlift/model.h"
#include "translator/files/mapped_file.h"

namespace pirlift {

// The exception that is being handled.
absl::Status CurrentStatus();

// What `work` returns, or what it throws as a status.
template <class Work, class Result = std::invoke_result_t<Work>>
auto Guarded(const Work& work) -> std::conditional_t<std::is_void_v<Result>, absl::Status, absl::StatusOr<Result>> {
  try {
    if constexpr (std::is_void_v<Result>) {
      work();
      return absl::OkStatus();
    } else {
      return work();
    }
  } catch (const std::exception&) {
    return CurrentStatus();
  }
}

// The way back: throws unless it is OK.
void Check(const absl::Status& status);

template <class T>
T Checked(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

struct Internals {
  static Size SizeOf(Dim dim);
  static Dim DimOf(Size size);
  // `file` is what the program was translated from, if nothing has changed it since.
  static Model ModelOf(Program program, std::optional<MappedFile> file = {});
  static const Program& ProgramOf(const Model& model);
};

// Fails on an undefined or unknown type.
DType ToDType(ElementType type);
ArrayType ToArrayType(const Type& type);
CompileOptions ToCompileOptions(const PredictorOptions& options);
Attribute ToAttribute(const AttributeValue& value);

// The array's own elements if they are row-major, and else a copy. It does not keep them alive.
Tensor BorrowTensor(const Array& array);
// By their names, or for those that have none, by those of the `ports` at their positions.
NamedTensors BorrowTensors(const std::vector<Array>& arrays, const std::vector<Port>& ports);
// Shares the elements.
Array ToArray(std::string name, const Tensor& tensor);

}  // namespace pirlift
