#include "kernels/cpu/ops/pointwise.h"

#include "kernels/cpu/dense/memory.h"
#include "kernels/cpu/ops/rows.h"
#include "kernels/reference/support/strided.h"

namespace pirlift::cpu {
namespace {

constexpr int64_t kTile = 1024;

RowWalk WalkOf(const Ints& shape, const Ints& repeats, const Ints& out_shape) {
  const Ints own = StridesOf(shape);
  Ints sizes = out_shape.Slice(0, out_shape.count() - shape.count());
  Ints strides(sizes.size(), 0);
  for (int64_t axis = -shape.count(); axis < 0; ++axis) {
    const int64_t repeat = repeats.empty() || shape[axis] == 1 ? 1 : repeats[axis];
    sizes = std::move(sizes) + Ints{out_shape[axis] / repeat, repeat};
    strides = std::move(strides) + Ints{shape[axis] == 1 ? 0 : own[axis], 0};
  }
  return {sizes, {strides}};
}

class WholeTensor final : public Producer::Launch {
 public:
  WholeTensor(PointwiseTiles tiles, int64_t operand_count) : tiles_(std::move(tiles)), operand_count_(operand_count) {}

  void Run(OperandTensors operands, Rows out) const override {
    PointwiseTiles::Inputs inputs;
    for (int i = 0; i < operand_count_; ++i) inputs[i] = tiles_.Data(i, operands, i);
    // Tasks meet at cache lines.
    operands.context.ParallelFor(
        CeilDiv(tiles_.total(), kLineFloats), kLineFloats * tiles_.cost() / 4, [&](int64_t begin, int64_t end) {
          tiles_.Run(inputs, begin * kLineFloats, std::min(end * kLineFloats, tiles_.total()),
                     {out.data + begin * kLineFloats / tiles_.columns() * out.stride, out.stride});
        });
  }

 private:
  PointwiseTiles tiles_;
  int64_t operand_count_;
};

}  // namespace

// How an operand's elements line up with the result's.
class PointwiseTiles::Source {
 public:
  Source(DType dtype, const Ints& shape, const Ints& repeats, const Ints& out_shape)
      : walk_(WalkOf(shape, repeats, out_shape)), size_(Product(shape)), total_(Product(out_shape)), dtype_(dtype) {
    if (repeats.count() == 4 && repeats[3] == 1 && shape[3] > 1 && size_ * repeats[1] * repeats[2] == total_)
      enlarged_ = {shape[2], shape[3], repeats[1], repeats[2]};
  }

  // An operand that is broadcast is converted beforehand, and any other a tile at a time.
  const void* Data(OperandTensors operands, int64_t index) const {
    if (size_ == total_ || dtype_ == DType::kF32) return operands[index].bytes();
    return operands.context.Read<float>("x", operands.first + index);
  }

  // What all of a task's tiles share. An operand that simply repeats is laid out once, a period longer than a tile.
  float* Begin(const void* data, Scratch& scratch) const {
    if (size_ == total_) return dtype_ == DType::kF32 ? nullptr : scratch.Floats(kTile);
    float* buffer = scratch.Floats(2 * kTile);
    if (IsShortCycle()) Copy(static_cast<const float*>(data), 0, std::min(total_, kTile + size_), buffer);
    return buffer;
  }

  // If the tile `follows` another, the buffer is as that left it.
  const float* Tile(const void* elements, int64_t begin, int64_t count, bool follows, float* buffer) const {
    if (size_ == total_ && dtype_ != DType::kF32) {
      ConvertElements(dtype_, static_cast<const char*>(elements) + begin * SizeOf(dtype_), DType::kF32, buffer, count);
      return buffer;
    }
    const auto* data = static_cast<const float*>(elements);
    if (size_ == total_) return data + begin;
    if (IsShortCycle()) return buffer + begin % size_;
    if (IsCycle() && begin % size_ + count <= size_) return data + begin % size_;
    const int64_t along = begin % walk_.length();
    const bool same_number = follows && walk_.step(0) == 0 && along >= kTile && along + count <= walk_.length();
    if (enlarged_) {
      RepeatPixels(data, *enlarged_, begin, count, buffer);
    } else if (!same_number) {
      Copy(data, begin, count, buffer);
    }
    return buffer;
  }

 private:
  bool IsCycle() const { return size_ == 1 || (walk_.length() == size_ && walk_.step(0) == 1); }
  bool IsShortCycle() const { return size_ <= kTile && IsCycle(); }

  void Copy(const float* data, int64_t begin, int64_t count, float* to) const {
    const int64_t length = walk_.length();
    int64_t skip = begin % length;
    walk_.Visit(begin / length, CeilDiv(begin + count, length), [&](const RowWalk::Offsets& at) {
      const int64_t taken = std::min(length - skip, count);
      to = walk_.step(0) == 0 ? std::fill_n(to, taken, data[at[0]]) : std::copy_n(data + at[0] + skip, taken, to);
      count -= taken;
      skip = 0;
    });
  }

  RowWalk walk_;
  int64_t size_;
  int64_t total_;
  DType dtype_;
  std::optional<Enlargement> enlarged_;
};

PointwiseTiles::PointwiseTiles(const Pointwise& formula, RuleContext& c, const std::vector<Type>& operands)
    : formula_(formula) {
  const Ints shape = ToSizes(formula.ResultShape(c, operands));
  total_ = Product(shape);
  columns_ = shape.empty() ? 1 : shape.back();
  for (int i = 0; i < formula.operand_count(); ++i)
    sources_.emplace_back(operands[i].dtype, ToSizes(operands[i].shape), formula.repeats_[i], shape);
  for (const Instruction& instruction : formula.instructions_) {
    const bool slow =
        instruction.activation > Activation::kHardSigmoid || instruction.code >= Instruction::Code::kFunction;
    cost_ += slow ? 4 : 1;
  }
}

PointwiseTiles::PointwiseTiles(PointwiseTiles&&) noexcept = default;
PointwiseTiles::~PointwiseTiles() = default;

const void* PointwiseTiles::Data(int index, OperandTensors operands, int64_t position) const {
  return sources_[index].Data(operands, position);
}

void PointwiseTiles::Run(const Inputs& inputs, int64_t begin, int64_t end, Rows out, const float* flowing) const {
  const std::vector<Instruction>& instructions = formula_.instructions_;
  const auto count = static_cast<int>(sources_.size());
  const int64_t skipped = begin / columns_ * columns_;
  Scratch scratch;
  std::array<float*, Pointwise::kMostValues> source_buffers;
  for (int i = 0; i < count; ++i) source_buffers[i] = sources_[i].Begin(inputs[i], scratch);
  float* buffers = scratch.Floats(kTile * std::ssize(instructions));
  std::array<const float*, Pointwise::kMostValues + 1> slots = {};
  const float** values = slots.data() + 1;  // so that an absent operand, -1, is null
  for (int64_t at = begin; at < end; at += kTile) {
    const int64_t length = std::min(kTile, end - at);
    for (int i = 0; i < count; ++i)
      values[i] =
          inputs[i] ? sources_[i].Tile(inputs[i], at, length, at > begin, source_buffers[i]) : flowing + (at - begin);
    const bool direct = out.stride == columns_ && !instructions.empty();
    for (size_t i = 0; i < instructions.size(); ++i) {
      const Instruction& step = instructions[i];
      float* result =
          direct && i + 1 == instructions.size() ? out.data + (at - skipped) : buffers + formula_.buffers_[i] * kTile;
      Apply(step, values[step.a], values[step.b], values[step.c], result, length);
      values[count + i] = result;
    }
    if (!direct) Scatter(values[count + instructions.size() - 1], at - skipped, length, out);
  }
}

void PointwiseTiles::Scatter(const float* tile, int64_t begin, int64_t count, Rows out) const {
  const int64_t column = begin % columns_;
  const int64_t head = std::min(count, (columns_ - column) % columns_);
  std::copy_n(tile, head, out.data + begin / columns_ * out.stride + column);
  const int64_t rows = (count - head) / columns_;
  float* to = out.data + CeilDiv(begin, columns_) * out.stride;
  CopyRows(tile + head, columns_, to, out.stride, rows, columns_);
  std::copy(tile + head + rows * columns_, tile + count, to + rows * out.stride);
}

Pointwise::Pointwise(std::vector<Ints> repeats, std::vector<Instruction> instructions, std::string description)
    : repeats_(std::move(repeats)), instructions_(std::move(instructions)), description_(std::move(description)) {
  // A buffer is free again after the last read of what it holds.
  std::vector<size_t> busy_until;
  for (size_t i = 0; i < instructions_.size(); ++i) {
    const auto free = std::find_if(busy_until.begin(), busy_until.end(), [&](size_t last) { return last <= i; });
    buffers_.push_back(static_cast<int>(free - busy_until.begin()));
    if (free == busy_until.end()) busy_until.push_back(i);
    const auto value = static_cast<int>(repeats_.size() + i);
    for (size_t j = i + 1; j < instructions_.size(); ++j) {
      const Instruction& later = instructions_[j];
      if (later.a == value || later.b == value || later.c == value) busy_until[buffers_.back()] = j;
    }
  }
}

Shape Pointwise::ResultShape(RuleContext& c, const std::vector<Type>& operands) const {
  Shape shape;
  for (int i = 0; i < repeats_.size(); ++i) {
    Shape own = operands[i].shape;
    for (int64_t axis = 0; axis < repeats_[i].count(); ++axis) own[axis] = own[axis] * repeats_[i][axis];
    shape = c.Broadcast(shape, own, "the operands");
  }
  return shape;
}

std::vector<Type> Pointwise::TypesOf(OperandTypes operands) const {
  std::vector<Type> types;
  for (int64_t i = 0; i < operand_count(); ++i) types.push_back(operands[i]);
  return types;
}

Shape Pointwise::Infer(OperandTypes operands) const { return ResultShape(operands.context, TypesOf(operands)); }

std::unique_ptr<Producer::Launch> Pointwise::Plan(OperandTypes operands) const {
  return std::make_unique<WholeTensor>(PointwiseTiles(*this, operands.context, TypesOf(operands)), operand_count());
}

double Pointwise::Flops(OperandTypes operands) const {
  return static_cast<double>(Product(Infer(operands)).value() * std::ssize(instructions_));
}

}  // namespace pirlift::cpu
