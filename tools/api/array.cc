#include "kernels/reference/support/strided.h"
#include "tools/api/internals.h"

namespace pirlift {
namespace {

static_assert(static_cast<int>(ElementType::kComplex128) == kDTypeCount - 1 &&
              static_cast<int>(ElementTypeOf<float>()) == static_cast<int>(kDTypeOf<float>));

// With no owner, so that no kernel takes the memory for its own to overwrite.
std::shared_ptr<void> Unowned(void* data) { return {std::shared_ptr<void>(), data}; }

bool IsRowMajor(const Array& array) {
  if (array.strides.empty()) return true;
  int64_t expected = 1;
  for (size_t axis = array.shape.size(); axis-- > 0; expected *= array.shape[axis]) {
    if (array.shape[axis] != 1 && array.strides[axis] != expected) return false;
  }
  return true;
}

// Returns the count of elements.
int64_t CheckArray(const Array& array) {
  const DType dtype = ToDType(array.type);
  const int64_t size = ByteSize(dtype, array.shape) / SizeOf(dtype);
  Require(array.strides.empty() || array.strides.size() == array.shape.size(), "it has the shape ", array.shape,
          " and the strides ", array.strides);
  Require(array.data != nullptr || size == 0, "it has no data");
  Require(array.count < 0 || array.count == size || (size > 0 && !IsRowMajor(array)), "it has ", array.count,
          " elements for the shape ", array.shape);
  return size;
}

Tensor Gathered(const Array& array) {
  const DType dtype = ToDType(array.type);
  Tensor dense(dtype, array.shape);
  int64_t first = 0;
  int64_t last = 0;
  for (size_t axis = 0; axis < array.shape.size(); ++axis) {
    int64_t& end = array.strides[axis] < 0 ? first : last;
    end = (end + Dim(array.strides[axis]) * (array.shape[axis] - 1)).value();
  }
  Require(array.count < 0 || (first == 0 && last < array.count), "its strides reach outside its ", array.count,
          " elements");
  const Tensor reached(dtype, {(Dim(last) - first + 1).value()},
                       Unowned(static_cast<std::byte*>(array.data) + (Dim(first) * SizeOf(dtype)).value()));
  GatherWindow(reached, {-first, array.strides}, dense);
  return dense;
}

}  // namespace

std::string_view NameOf(ElementType type) {
  return NameOf(type <= ElementType::kComplex128 ? static_cast<DType>(type) : DType::kUndefined);
}

DType ToDType(ElementType type) {
  Require(type != ElementType::kUndefined && type <= ElementType::kComplex128, "it has no valid element type");
  return static_cast<DType>(type);
}

absl::StatusOr<int64_t> Array::DenseSize(ElementType wanted) const {
  return Guarded([&] {
    const int64_t size = CheckArray(*this);
    Require(type == wanted, Quoted(name), " has elements of ", NameOf(type), ", not of ", NameOf(wanted));
    Require(size == 0 || IsRowMajor(*this), Quoted(name), " is not row-major");
    return size;
  });
}

Tensor BorrowTensor(const Array& array) {
  const bool empty = CheckArray(array) == 0;
  Tensor tensor = empty               ? Tensor(ToDType(array.type), array.shape)
                  : IsRowMajor(array) ? Tensor(ToDType(array.type), array.shape, Unowned(array.data))
                                      : Gathered(array);
  if (array.lod.empty()) return tensor;
  tensor.set_lod(Lod(array.lod.begin(), array.lod.end()));
  CheckLod(tensor.lod(), tensor.rank() > 0 ? tensor.dim(0) : 0);
  return tensor;
}

NamedTensors BorrowTensors(const std::vector<Array>& arrays, const std::vector<Port>& ports) {
  NamedTensors tensors;
  for (size_t i = 0; i < arrays.size(); ++i) {
    Require(!arrays[i].name.empty() || i < ports.size(), arrays.size(), " arrays are given where the model has ",
            ports.size());
    const std::string& name = arrays[i].name.empty() ? ports[i].name : arrays[i].name;
    try {
      Require(tensors.emplace(name, BorrowTensor(arrays[i])).second, "it is given twice");
    } catch (const Error& error) {
      throw error.At(Text("the array ", Quoted(name)));
    }
  }
  return tensors;
}

Array ToArray(std::string name, const Tensor& tensor) {
  if (tensor.is_array()) Unsupported(Quoted(name), " is a tensor array, which cannot be handed over as one array");
  return {.name = std::move(name),
          .type = static_cast<ElementType>(tensor.dtype()),
          .shape = tensor.shape(),
          .data = tensor.storage().get(),
          .count = tensor.size(),
          .lod = {tensor.lod().begin(), tensor.lod().end()},
          .owner = tensor.storage()};
}

}  // namespace pirlift
