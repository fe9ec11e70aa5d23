#include "kernels/executor/kernel.h"
#include "kernels/reference/support/strided.h"

namespace pirlift {
namespace {

const Tensor& Item(const std::vector<Tensor>& items, int64_t index) {
  Require(index >= 0 && index < std::ssize(items), "an array of ", items.size(), " tensors has no item ", index);
  Require(items[index].defined(), "item ", index, " of the array was never written");
  return items[index];
}

int64_t FromEitherEnd(int64_t index, const std::vector<Tensor>& items) {
  return index < 0 ? index + std::ssize(items) : index;
}

void CreateArray(KernelContext& k) { k.SetOut("out", Tensor::Array(k.OutType("out").dtype, {})); }
void ArrayLength(KernelContext& k) { *k.Write<int64_t>("out") = std::ssize(k.In("x").items()); }
void ArrayRead(KernelContext& k) { k.SetOut("out", Item(k.In("array").items(), k.Int("i"))); }

void ArrayWrite(KernelContext& k) {
  // Paddle leaves the items that a write skips empty, and a wild index must not fill the memory with them.
  constexpr int64_t kMaxSkipped = 1 << 20;
  const int64_t index = k.Int("i");
  Tensor array = k.Take("array");
  if (array.items().empty()) array = Tensor::Array(k.In("x").dtype(), {});
  std::vector<Tensor>& items = array.MutableItems();
  if (index > std::ssize(items) + kMaxSkipped) Exhausted("item ", index, " is far past the end of the array");
  if (index >= std::ssize(items)) items.resize(index + 1);
  items[index] = k.In("x");
  k.SetOut("out", std::move(array));
}

void ArrayPop(KernelContext& k) {
  Tensor array = k.Take("array");
  std::vector<Tensor>& items = array.MutableItems();
  const int64_t index = FromEitherEnd(k.Int("index"), items);
  k.SetOut("out", Item(items, index));
  items.erase(items.begin() + index);
  k.SetOut("array_out", std::move(array));
}

void SliceArray(KernelContext& k) {
  const Tensor& array = k.In("input");
  k.SetOut("out", Tensor::Array(array.dtype(), List<Tensor>(array.items()).Slice(k.Int("starts"), k.Int("ends"))));
}

void SliceArrayDense(KernelContext& k) {
  const std::vector<Tensor>& items = k.In("input").items();
  k.SetOut("out", Item(items, FromEitherEnd(k.Int("starts"), items)));
}

void ReverseArray(KernelContext& k) {
  Tensor array = k.Take("x");
  std::vector<Tensor>& items = array.MutableItems();
  std::reverse(items.begin(), items.end());
  k.SetOut("out", std::move(array));
}

void ArrayToTensor(KernelContext& k) {
  const std::vector<Tensor>& items = k.In("x").items();
  Require(!items.empty(), "the array is empty");
  const bool stacks = k.Bool("use_stack");
  const int64_t axis = k.Axis("axis", Item(items, 0).rank() + (stacks ? 1 : 0));
  const auto shape_of = [&](const Tensor& item) { return stacks ? item.shape().Inserted(axis, 1) : item.shape(); };
  Ints shape = shape_of(items[0]).Replaced(axis, 0);
  auto* sizes = k.Write<int32_t>("out_index");
  for (int64_t i = 0; i < std::ssize(items); ++i) {
    const Ints own = shape_of(Item(items, i));
    Require(own.Replaced(axis, shape[axis]) == shape && items[i].dtype() == k.In("x").dtype(), "item ", i, " is ",
            items[i], ", which does not fit the first, ", items[0]);
    // A stack reports the item's own size at the axis, as Paddle does.
    sizes[i] = static_cast<int32_t>(stacks && axis < items[i].rank() ? items[i].dim(axis) : own[axis]);
    shape[axis] += own[axis];
  }
  k.Resize("out", shape);
  Tensor& out = k.Out("out");
  if (out.size() == 0) return;
  const int64_t outer = AxisSplit(shape, axis).outer;
  std::byte* target = out.bytes();
  for (int64_t row = 0; row < outer; ++row) {
    for (const Tensor& item : items) {
      const int64_t bytes = item.byte_size() / outer;
      target = std::copy_n(item.bytes() + row * bytes, bytes, target);
    }
  }
}

const KernelTable kKernels = {
    {"array_length", ArrayLength},          {"array_pop", ArrayPop},     {"array_read", ArrayRead},
    {"array_to_tensor", ArrayToTensor},     {"array_write", ArrayWrite}, {"create_array", CreateArray},
    {"legacy.reverse_array", ReverseArray}, {"slice_array", SliceArray}, {"slice_array_dense", SliceArrayDense},
};

}  // namespace
}  // namespace pirlift
