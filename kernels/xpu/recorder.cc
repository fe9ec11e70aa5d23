#include "kernels/xpu/recorder.h"

#include <cstring>
#include <set>

#include "kernels/xpu/source/sources.h"

namespace pirlift::xpu {
namespace {

constexpr int64_t kWordBytes = sizeof(int64_t);
constexpr size_t kLongestChain = 48;
// Kernels count in 32 bits, and may step a group past the end.
constexpr int64_t kMostElements = INT32_MAX - 16 * kGroupSize;
constexpr int kMapItems = 4;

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

std::string Preamble(const Recorder::Kernel& kernel) {
  std::string text =
      Define("GROUP_SIZE", kGroupSize) + Define("T", TypeName(kernel.dtype)) + Define("ITEMS", kernel.items);
  const std::pair<const char*, DType> types[] = {{"BOOL", DType::kBool}, {"U8", DType::kU8},   {"I8", DType::kI8},
                                                 {"I16", DType::kI16},   {"I32", DType::kI32}, {"I64", DType::kI64},
                                                 {"F16", DType::kF16},   {"F32", DType::kF32}};
  for (const auto& [name, type] : types) text += Define(name, static_cast<int>(type));
  return Text(text, kernel.defines, SourceFile("prelude"));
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
  if (kernel.grid.groups == 0) return;
  std::string source = Preamble(kernel) + generated;
  for (std::string_view file : kernel.files) source += SourceFile(file);
  recording_.steps.push_back({std::move(source), kernel.grid, TableOfWords(arguments).place->offset});
}

void Recorder::Launch(const Kernel& kernel, const Words& arguments) {
  CloseChain();
  AddStep(kernel, "", arguments);
}

void Recorder::OpenChain(const Kernel& kernel, int64_t count, Words arguments) {
  CloseChain();
  chain_ = std::make_unique<Chain>(Chain{kernel, std::move(arguments), count});
}

DeviceTensor Recorder::AddVariable(DType dtype, const Ints& shape, std::string_view expression, int position) {
  RequireCountable(shape);
  DeviceTensor tensor{dtype, shape, NewPlace(ByteSize(dtype, shape))};
  const int variable = tensor.place->variable = static_cast<int>(chain_->variables.size());
  chain_->variables.push_back({tensor.place, dtype, position});
  const std::string_view type = TypeName(dtype);
  chain_->statements +=
      Text("    ", type, " v", variable, ";\n    { typedef ", type, " R; const int i = p", position, "[j]; v", variable,
           " = narrow_", type, '(', static_cast<int>(dtype), ", (R)(", expression, ")); }\n");
  return tensor;
}

DeviceTensor Recorder::Produce(const Kernel& kernel, const Ints& shape, Words arguments) {
  OpenChain(kernel, Product(shape), std::move(arguments));
  return AddVariable(kernel.dtype, shape, "produced[j]", 0);
}

std::string Recorder::Located(const Ints& shape, const Window& window, int position) {
  const DeviceTensor table = WindowOf(shape, window);
  chain_->operands.emplace_back(table);
  return Text("locate_with_rank(INTS(e[", chain_->operands.size() - 1, "]), ", RankOfWindow(table), ", p", position,
              "[j])");
}

std::string Recorder::ReadInChain(const DeviceTensor& operand, const Ints& shape, int position) {
  if (InChain(operand)) return Text('v', operand.place->variable);
  const size_t word = chain_->operands.size();
  chain_->operands.emplace_back(operand);
  std::string at = Text('p', position, "[j]");
  if (operand.size() == 1 && operand.place->space == Space::kTable) {
    at = "0";
  } else if (operand.size() != chain_->count) {
    at = Located(shape, {0, BroadcastStrides(operand.shape, shape)}, position);
  }
  const std::string_view type = TypeName(operand.dtype);
  chain_->declarations += Text("  ", type, " x", word, "[ITEMS];\n");
  chain_->loads += Text("    x", word, "[j] = load_", type, "(BYTES(e[", word, "]), ", static_cast<int>(operand.dtype),
                        ", ", at, ");\n");
  return Text('x', word, "[j]");
}

DeviceTensor Recorder::Map(DType dtype, const Ints& shape, std::string_view formula,
                           const std::vector<DeviceTensor>& operands) {
  const int64_t count = Product(shape);
  std::set<int> positions;
  for (const DeviceTensor& operand : operands) {
    if (InChain(operand)) positions.insert(chain_->variables[operand.place->variable].position);
  }
  if (positions.size() != 1 || chain_->count != count || chain_->variables.size() >= kLongestChain) {
    OpenChain({{"map"}, DType::kF32, GroupsFor((count + kMapItems - 1) / kMapItems), "", kMapItems}, count, {count});
    positions = {0};
  }
  Strings names;
  for (const DeviceTensor& operand : operands) names.push_back(ReadInChain(operand, shape, *positions.begin()));
  std::string expression;
  for (size_t i = 0; i < formula.size(); ++i) {
    expression += formula[i] == '$' ? names[formula.at(++i) - '0'] : std::string(1, formula[i]);
  }
  return AddVariable(dtype, shape, expression, *positions.begin());
}

DeviceTensor Recorder::Transpose(const DeviceTensor& x, const Ints& order) {
  Ints shape;
  for (int64_t axis : order) shape.push_back(x.shape[axis]);
  const Ints strides = StridesOf(shape);
  Window to{0, strides};
  for (int64_t axis = 0; axis < order.count(); ++axis) to.strides[order[axis]] = strides[axis];
  if (!InChain(x) || chain_->variables.size() >= kLongestChain) {
    const Ints own = StridesOf(x.shape);
    Window from;
    for (int64_t axis : order) from.strides.push_back(own[axis]);
    DeviceTensor out = Allocate(x.dtype, shape);
    Copy(shape, x, from, out, {0, strides});
    return out;
  }
  const int position = chain_->positions++;
  chain_->declarations += Text("  int p", position, "[ITEMS];\n");
  const std::string at = Located(x.shape, to, chain_->variables[x.place->variable].position);
  chain_->loads += Text("    p", position, "[j] = ", at, ";\n");
  return AddVariable(x.dtype, shape, Text('v', x.place->variable), position);
}

void Recorder::Copy(const Ints& shape, const DeviceTensor& x, const Window& from, const DeviceTensor& out,
                    const Window& to) {
  const int64_t count = Product(shape);
  Launch({{"copy"}, DType::kI64, GroupsFor(count)},
         {count, SizeOf(x.dtype), x, WindowOf(shape, from), out, WindowOf(shape, to)});
}

// Only the variables that something still refers to are stored.
void Recorder::CloseChain() {
  const std::unique_ptr<Chain> chain = std::move(chain_);
  if (chain == nullptr) return;
  for (const auto& [weak, dtype, position] : chain->variables) {
    const DeviceTensor tensor{dtype, {chain->count}, weak.lock()};
    if (tensor.place == nullptr) continue;
    tensor.place->offset = layout_.Allocate(tensor.byte_size());
    const size_t word = chain->operands.size();
    chain->operands.emplace_back(tensor);
    chain->declarations += Text("  GLOBAL char* const out", word, " = BYTES(e[", word, "]);\n");
    chain->statements += Text("    store_", TypeName(dtype), "(out", word, ", ", static_cast<int>(dtype), ", p",
                              position, "[j], v", tensor.place->variable, ");\n");
  }
  chain->kernel_arguments.insert(chain->kernel_arguments.begin(), TableOfWords(chain->operands));
  AddStep(chain->kernel,
          Text("FINISH {\n  int p0[ITEMS];\n", chain->declarations,
               "  EACH(j, ITEMS) {\n    p0[j] = max(positions[j], 0);\n", chain->loads,
               "  }\n  EACH(j, ITEMS) {\n    if (positions[j] < 0) continue;\n", chain->statements, "  }\n}\n"),
          chain->kernel_arguments);
}

Recording Recorder::Finish() {
  CloseChain();
  recording_.arena_bytes = layout_.peak();
  return std::move(recording_);
}

}  // namespace pirlift::xpu
