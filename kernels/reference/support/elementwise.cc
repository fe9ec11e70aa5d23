#include "kernels/reference/support/elementwise.h"

#include <cstring>
#include <optional>

#include "kernels/reference/support/strided.h"

namespace pirlift {
namespace {

struct alignas(Tensor::kAlignment) TileBuffer {
  std::byte bytes[Tile::kMaxCount * sizeof(Complex128)];
};

template <int kWidth>
void RepeatElement(const std::byte* element, int64_t count, std::byte* __restrict out) {
  std::array<std::byte, kWidth> value;
  std::memcpy(value.data(), element, kWidth);
  for (int64_t i = 0; i < count; ++i) std::memcpy(out + i * kWidth, value.data(), kWidth);
}

auto ElementRepeater(int64_t width) {
  if (width == 1) return RepeatElement<1>;
  if (width == 2) return RepeatElement<2>;
  if (width == 4) return RepeatElement<4>;
  return width == 8 ? RepeatElement<8> : RepeatElement<16>;
}

// Serves one operand's elements in the order of the result's.
class TileReader {
 public:
  TileReader(const MapOperand& operand, const Ints& shape, int64_t size)
      : tensor_(operand.tensor), read_as_(operand.read_as), width_(SizeOf(tensor_.dtype())) {
    Require(!tensor_.is_array(), "its operands must be tensors, not arrays");
    if (tensor_.size() != size && tensor_.size() != 1) {
      walk_.emplace(shape, std::vector<Ints>{BroadcastStrides(tensor_.shape(), shape)});
    }
    is_single_ = tensor_.size() == 1;
  }

  const void* Read(int64_t begin, int64_t count) {
    if (is_single_ && repeated_ != nullptr) return repeated_;  // no tile is longer than the first
    const std::byte* elements = broadcast_.bytes;
    if (is_single_) {
      ElementRepeater(width_)(tensor_.bytes(), count, broadcast_.bytes);
    } else if (walk_) {
      Broadcast(begin, count);
    } else {
      elements = tensor_.bytes() + begin * width_;
    }
    if (tensor_.dtype() != read_as_) {
      ConvertElements(tensor_.dtype(), elements, read_as_, converted_.bytes, count);
      elements = converted_.bytes;
    }
    repeated_ = elements;
    return elements;
  }

 private:
  void Broadcast(int64_t begin, int64_t count) {
    const int64_t length = walk_->length();
    const auto repeat = ElementRepeater(width_);
    int64_t skipped = begin % length;
    int64_t done = 0;
    walk_->Visit(begin / length, (begin + count - 1) / length + 1, [&](const RowWalk::Offsets& row) {
      const int64_t part = std::min(length - skipped, count - done);
      std::byte* out = broadcast_.bytes + done * width_;
      if (walk_->step(0) == 0) {
        repeat(tensor_.bytes() + row[0] * width_, part, out);
      } else {
        std::memcpy(out, tensor_.bytes() + (row[0] + skipped) * width_, part * width_);
      }
      done += part;
      skipped = 0;
    });
  }

  const Tensor& tensor_;
  DType read_as_;
  int64_t width_;
  bool is_single_;
  const void* repeated_ = nullptr;
  std::optional<RowWalk> walk_;
  TileBuffer broadcast_;
  TileBuffer converted_;
};

}  // namespace

void MapTiles(KernelContext& k, std::initializer_list<MapOperand> operands, DType written_as,
              FunctionRef<void(const Tile&)> compute) {
  Tensor& out = k.Out("out");
  const int64_t width = SizeOf(out.dtype());
  const int64_t tiles = (out.size() + Tile::kMaxCount - 1) / Tile::kMaxCount;
  k.ParallelFor(tiles, Tile::kMaxCount, [&](int64_t first, int64_t last) {
    std::optional<TileReader> readers[kMaxMapOperands];
    for (size_t i = 0; i < operands.size(); ++i) readers[i].emplace(operands.begin()[i], out.shape(), out.size());
    TileBuffer unconverted;
    for (int64_t index = first; index < last; ++index) {
      const int64_t begin = index * Tile::kMaxCount;
      std::byte* target = out.bytes() + begin * width;
      Tile tile{
          {}, written_as == out.dtype() ? target : unconverted.bytes, std::min(Tile::kMaxCount, out.size() - begin)};
      for (size_t i = 0; i < operands.size(); ++i) tile.operands[i] = readers[i]->Read(begin, tile.count);
      compute(tile);
      if (tile.result != target) ConvertElements(written_as, tile.result, out.dtype(), target, tile.count);
    }
  });
}

const Tensor& Operand(const KernelContext& k, int position) { return k.In(k.schema().params[position].name); }

Tensor TruthBytes(const Tensor& x) {
  Require(!x.is_array(), "its operands must be tensors, not arrays");
  return {DType::kU8, x.shape(), x.As(DType::kBool).storage()};
}

void ReadNumber(const KernelContext& k, std::string_view param, DType dtype, void* number) {
  const DType own = Operand(k, 0).dtype();
  Complex128 storage;
  StoreNumber(k, param, own, &storage);
  ConvertElements(own, &storage, dtype, number, 1);
}

void StoreNumber(const KernelContext& k, std::string_view param, DType dtype, void* number) {
  if (!k.Arg(param).values.empty()) {
    const Tensor& tensor = k.In(param);
    Require(tensor.size() == 1, param, " must be one number, not ", tensor);
    return ConvertElements(tensor.dtype(), tensor.bytes(), dtype, number, 1);
  }
  const Attribute& literal = k.Arg(param).literal;
  if (literal.Holds<int64_t>()) {
    const int64_t whole = literal.AsInt();
    return ConvertElements(DType::kI64, &whole, dtype, number, 1);
  }
  const Complex128 value = literal.AsComplex();
  ConvertElements(DType::kC128, &value, dtype, number, 1);
}

KernelEntry::ByType AlsoForIntegers(KernelEntry::ByType kernels) {
  const auto is_double = [](const auto& entry) { return entry.first == DType::kF64; };
  const KernelFunction widest = std::find_if(kernels.begin(), kernels.end(), is_double)->second;
  kernels.emplace_back(DType::kI64, widest);
  return kernels;
}

}  // namespace pirlift
