#include <cstring>

#include "kernels/reference/support/movement.h"

namespace pirlift {
namespace {

void Gather(KernelContext& k) {
  const AxisSplit split(k.In("x").shape(), k.Int("axis"));
  GatherItems(k, k.In("x"), split, IntsOf(CheckedIndices(k, k.In("index"), split.size)), k.Out("out"));
}

void GatherNd(KernelContext& k) {
  const Tensor& x = k.In("x");
  const Tensor& index = k.In("index");
  GatherItems(k, x, ItemsFrom(x.shape(), index.dim(-1)), IntsOf(PositionsOfCoordinates(k, index, x.shape())),
              k.Out("out"));
}

void TakeAlongAxis(KernelContext& k) {
  const Tensor& arr = k.In("arr");
  const Tensor positions = PositionsAlong(k, k.In("indices"), arr.shape(), k.Int("axis"));
  GatherItems(k, arr, ItemsFrom(arr.shape(), arr.rank()), IntsOf(positions), k.Out("out"));
}

void MaskedSelect(KernelContext& k) {
  const Ints shape =
      ToSizes(k.shapes().Broadcast(ToShape(k.In("x").shape()), ToShape(k.In("mask").shape()), "x and mask"));
  const Tensor positions = TruePositions(k, Broadcasted(k.In("mask"), shape));
  k.Resize("out", positions.shape());
  GatherItems(k, Broadcasted(k.In("x"), shape), ItemsFrom(shape, shape.count()), IntsOf(positions), k.Out("out"));
}

void Multiplex(KernelContext& k) {
  const List<Tensor> inputs = k.Ins("inputs");
  const auto* index = k.Read<int64_t>("index");
  Tensor& out = k.Out("out");
  if (out.size() == 0) return;
  const int64_t width = out.byte_size() / out.dim(0);
  for (int64_t row = 0; row < out.dim(0); ++row) {
    const Tensor& input = inputs[CheckId(index[row], inputs.count())];
    std::memcpy(out.bytes() + row * width, input.bytes() + row * width, width);
  }
}

// Calls `fill` with each id and its row of the result, but for the padding id, whose row is zero.
void LookUp(KernelContext& k, std::string_view ids_param, int64_t rows, FunctionRef<void(int64_t, std::byte*)> fill) {
  const std::span ids(k.Read<int64_t>(ids_param), k.In(ids_param).size());
  const int64_t padding = k.Int("padding_idx");
  for (int64_t id : ids) {
    if (id != padding || padding == -1) CheckId(id, rows);
  }
  Tensor& out = k.Out("out");
  if (out.size() == 0) return;
  const int64_t width = out.dim(-1) * SizeOf(out.dtype());
  k.ParallelFor(std::ssize(ids), out.dim(-1), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      if (ids[i] == padding) {
        std::memset(out.bytes() + i * width, 0, width);
      } else {
        fill(ids[i], out.bytes() + i * width);
      }
    }
  });
}

void Embedding(KernelContext& k) {
  const Tensor& weight = k.In("weight");
  const int64_t width = weight.dim(1) * SizeOf(weight.dtype());
  LookUp(k, "x", weight.dim(0),
         [&](int64_t id, std::byte* row) { std::memcpy(row, weight.bytes() + id * width, width); });
}

void LookupTableDequant(KernelContext& k) {
  constexpr float kLevels = 256;
  const auto* table = k.Read<float>("w");
  const int64_t columns = k.In("w").dim(1);
  const int64_t length = k.OutShape("out").back();
  LookUp(k, "ids", k.In("w").dim(0), [&](int64_t id, std::byte* row) {
    const float* entry = table + id * columns;
    const float step = (entry[1] - entry[0]) / kLevels;
    const auto* codes = reinterpret_cast<const uint8_t*>(entry + 2);
    auto* values = reinterpret_cast<float*>(row);
    for (int64_t i = 0; i < length; ++i) values[i] = step * codes[i] + entry[0];
  });
}

void OneHot(KernelContext& k) {
  const auto* ids = k.Read<int64_t>("x");
  const int64_t classes = k.OutShape("out").back();
  auto* out = k.WriteZeroed<float>("out");
  for (int64_t i = 0, count = k.In("x").size(); i < count; ++i) out[i * classes + CheckId(ids[i], classes)] = 1;
}

const KernelTable kKernels = {
    {"gather", Gather},
    {"gather_nd", GatherNd},
    {"take_along_axis", TakeAlongAxis},
    {"masked_select", MaskedSelect},
    {"multiplex", Multiplex},
    {"embedding", Embedding},
    {"lookup_table_dequant", LookupTableDequant},
    {"one_hot", OneHot},
};

}  // namespace
}  // namespace pirlift
