#include "kernels/xpu/recorder.h"

#include <cstring>

#include "kernels/xpu/drivers/driver.h"
#include "kernels/xpu/source/sources.h"

namespace pirlift::xpu {
namespace {

constexpr int64_t kWordBytes = sizeof(int64_t);
constexpr size_t kLongestChain = 48;
// Kernels count in 32 bits, and may step a group past the end.
constexpr int64_t kMostElements = INT32_MAX - 2 * kGroupSize;

void RequireCountable(const Ints& shape) {
  if (Product(shape) > kMostElements)
    Exhausted("a tensor of shape ", shape, " is too large for xpu, which takes ", kMostElements, " elements");
}

std::string_view TypeName(DType dtype) {
  const DType wide = ComputeType(dtype);
  return wide == DType::kF32 ? "float" : wide == DType::kF64 ? "double" : "i64";
}

std::string_view SourceFile(std::string_view name) {
  for (const EmbeddedFile& file : XpuSources()) {
    if (file.name == name) return file.bytes;
  }
  Fail("there is no kernel ", name);
}

std::string Preamble(DType dtype) {
  std::string text = Text("#define GROUP_SIZE ", kGroupSize, "\n#define T ", TypeName(dtype), '\n');
  const std::pair<const char*, DType> types[] = {{"BOOL", DType::kBool}, {"U8", DType::kU8},   {"I8", DType::kI8},
                                                 {"I16", DType::kI16},   {"I32", DType::kI32}, {"I64", DType::kI64},
                                                 {"F16", DType::kF16},   {"F32", DType::kF32}};
  for (const auto& [name, type] : types) text += Text("#define ", name, ' ', static_cast<int>(type), '\n');
  return Text(text, SourceFile("prelude"));
}

bool InChain(const DeviceTensor& tensor) { return tensor.place->offset < 0; }

}  // namespace

DType ComputeType(DType dtype) { return dtype == DType::kF64 ? dtype : IsFloat(dtype) ? DType::kF32 : DType::kI64; }

int64_t GroupsFor(int64_t items) { return (items + kGroupSize - 1) / kGroupSize; }

std::shared_ptr<Place> Recorder::NewPlace(int64_t bytes) {
  return {new Place, [this, bytes](const Place* place) {
            if (place->offset >= 0) layout_.Free(place->offset, bytes);
            delete place;
          }};
}

DeviceTensor Recorder::Allocate(DType dtype, const Ints& shape) {
  RequireCountable(shape);
  DeviceTensor tensor{dtype, shape, NewPlace(ByteSize(dtype, shape))};
  tensor.place->offset = layout_.Allocate(tensor.byte_size());
  return tensor;
}

DeviceTensor Recorder::Constant(const Tensor& tensor) {
  Ints& table = recording_.table;
  const int64_t first = table.count();
  table.resize(first + (tensor.byte_size() + kWordBytes - 1) / kWordBytes);
  if (tensor.size() > 0) std::memcpy(&table[first], tensor.bytes(), tensor.byte_size());
  return {tensor.dtype(), tensor.shape(), std::make_shared<Place>(Place{Space::kTable, first * kWordBytes})};
}

DeviceTensor Recorder::Table(const Ints& numbers) {
  return Constant(Tensor::FromInts(DType::kI64, {numbers.count()}, numbers));
}

DeviceTensor Recorder::WindowOf(const Ints& shape, const Window& window) {
  Ints axes;
  for (int64_t axis = shape.count() - 1; axis >= 0; --axis) {
    if (shape[axis] <= 1) continue;
    if (!axes.empty() && window.strides[axis] == axes[-2] * axes[-1]) {
      axes[-2] *= shape[axis];
    } else {
      axes.insert(axes.end(), {shape[axis], window.strides[axis]});
    }
  }
  if (!axes.empty() && axes.back() == 0) axes = axes.Slice(0, -2);
  return Table(Ints{axes.count() / 2, window.offset} + axes);
}

int64_t Recorder::AddCheck(Recording::Check check) {
  recording_.checks.push_back(std::move(check));
  return std::ssize(recording_.checks);
}

int64_t Recorder::NewRandomStream() {
  recording_.seeded = true;
  return random_streams_++;
}

DeviceTensor Recorder::TableOfWords(const Words& words) {
  Ints numbers;
  for (const auto& [number, tensor] : words) {
    if (tensor.place == nullptr) {
      numbers.push_back(number);
      continue;
    }
    RequireCountable(tensor.shape);
    numbers.push_back(tensor.place->offset << 6 | static_cast<int>(tensor.dtype) << 2 |
                      static_cast<int>(tensor.place->space));
  }
  return Table(numbers);
}

void Recorder::AddStep(const Kernel& kernel, const std::string& generated, const Words& arguments) {
  if (kernel.groups == 0) return;
  recording_.steps.push_back({Text(Preamble(kernel.dtype), kernel.defines, generated, SourceFile(kernel.name)),
                              kernel.groups, TableOfWords(arguments).place->offset});
}

void Recorder::Launch(const Kernel& kernel, const Words& arguments) {
  CloseChain();
  AddStep(kernel, "", arguments);
}

void Recorder::OpenChain(const Kernel& kernel, int64_t count, Words arguments) {
  CloseChain();
  chain_ = std::make_unique<Chain>(Chain{kernel, std::move(arguments), count});
}

DeviceTensor Recorder::AddVariable(DType dtype, const Ints& shape) {
  RequireCountable(shape);
  DeviceTensor tensor{dtype, shape, NewPlace(ByteSize(dtype, shape))};
  tensor.place->variable = static_cast<int>(chain_->variables.size());
  chain_->variables.push_back({tensor.place, dtype});
  return tensor;
}

DeviceTensor Recorder::Produce(const Kernel& kernel, const Ints& shape, Words arguments) {
  OpenChain(kernel, Product(shape), std::move(arguments));
  chain_->statements = "  const float v0 = produced;\n";
  return AddVariable(DType::kF32, shape);
}

std::string Recorder::ReadInChain(const DeviceTensor& operand, const Ints& shape) {
  if (InChain(operand)) return Text('v', operand.place->variable);
  Words& e = chain_->operands;
  const size_t word = e.size();
  e.emplace_back(operand);
  std::string position = "i";
  if (operand.size() == 1 && operand.place->space == Space::kTable) {
    position = "0";
  } else if (operand.size() != chain_->count) {
    position = Text("locate(INTS(e[", e.size(), "]), i)");
    e.emplace_back(WindowOf(shape, {0, BroadcastStrides(operand.shape, shape)}));
  }
  chain_->statements += Text("  const ", TypeName(operand.dtype), " x", word, " = load_", TypeName(operand.dtype),
                             "(BYTES(e[", word, "]), ", static_cast<int>(operand.dtype), ", ", position, ");\n");
  return Text('x', word);
}

DeviceTensor Recorder::Map(DType dtype, const Ints& shape, std::string_view formula,
                           const std::vector<DeviceTensor>& operands) {
  const int64_t count = Product(shape);
  if (chain_ == nullptr || chain_->count != count || chain_->variables.size() >= kLongestChain ||
      std::none_of(operands.begin(), operands.end(), InChain)) {
    OpenChain({"map", DType::kF32, GroupsFor(count)}, count, {count});
  }
  Strings names;
  for (const DeviceTensor& operand : operands) names.push_back(ReadInChain(operand, shape));
  std::string expression;
  for (size_t i = 0; i < formula.size(); ++i) {
    expression += formula[i] == '$' ? names[formula.at(++i) - '0'] : std::string(1, formula[i]);
  }
  const std::string variable = Text('v', chain_->variables.size());
  const std::string_view type = TypeName(dtype);
  chain_->statements += Text("  ", type, ' ', variable, ";\n  { typedef ", type, " R; ", variable, " = narrow_", type,
                             '(', static_cast<int>(dtype), ", (R)(", expression, ")); }\n");
  return AddVariable(dtype, shape);
}

// Only the variables that something still refers to are stored.
void Recorder::CloseChain() {
  const std::unique_ptr<Chain> chain = std::move(chain_);
  if (chain == nullptr) return;
  for (const auto& [weak, dtype] : chain->variables) {
    const DeviceTensor tensor{dtype, {chain->count}, weak.lock()};
    if (tensor.place == nullptr) continue;
    tensor.place->offset = layout_.Allocate(tensor.byte_size());
    chain->statements += Text("  store_", TypeName(dtype), "(BYTES(e[", chain->operands.size(), "]), ",
                              static_cast<int>(dtype), ", i, v", tensor.place->variable, ");\n");
    chain->operands.emplace_back(tensor);
  }
  chain->kernel_arguments.insert(chain->kernel_arguments.begin(), TableOfWords(chain->operands));
  AddStep(chain->kernel,
          Text("DEVICE void finish(BUFFERS, GLOBAL const i64* e, int i, float produced) {\n", chain->statements, "}\n"),
          chain->kernel_arguments);
}

Recording Recorder::Finish() {
  CloseChain();
  recording_.arena_bytes = layout_.peak();
  return std::move(recording_);
}

}  // namespace pirlift::xpu
