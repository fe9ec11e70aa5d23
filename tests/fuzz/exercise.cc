#include "tests/fuzz/exercise.h"

#include <sys/mman.h>
#include <unistd.h>

#include <fstream>

#include "absl/cleanup/cleanup.h"
#include "ir/core/builder.h"
#include "ir/shape/flops.h"
#include "ir/shape/input_symbols.h"
#include "kernels/executor/compiled_model.h"
#include "kernels/executor/memory_plan.h"
#include "tests/fuzz/made_up.h"
#include "translator/encode.h"
#include "translator/files/npy_encoding.h"
#include "translator/files/numpy.h"
#include "translator/load.h"
#include "translator/weights/records.h"

namespace pirlift::testing {
namespace {

constexpr int kRuns = 3;

CompileOptions Limited(const char* device) {
  return {.device = device, .threads = 1, .max_memory = 4 << 20, .timeout = 0.1};
}

std::string RefusalOf(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return Text(error.what(), '\n');
  }
  return "";
}

// One of the things that a user does with a model besides running it.
void Describe(const Program& program, Random& random) {
  const std::string output = Pick(Strings{"m.json", "m.pdmodel", "m.pir", "m.dot", ""}, random);
  if (output.empty()) {
    program.constraints().Rules();
    CountFlops(program.body());
    PlanMemory(program.Clone());
  } else {
    EncodeProgram(program, output, std::nullopt);
  }
}

// Reads every element and offset, as an input.
void Feed(const Tensor& tensor) {
  Program program;
  Builder b(program);
  const Term x = b.Input("x", SymbolicInput(tensor.dtype(), tensor.shape(), tensor.lod().count(), 0));
  const Term real = x.Op("cast", {DType::kF32});
  b.Output("y", tensor.lod().empty() ? real.Op("relu") : real.Op("sequence_pool"));
  CompiledModel(std::move(program), Limited("cpu")).Run({{"x", tensor}});
}

NamedTensors ReadNpzBytes(std::string_view bytes) {
  const int descriptor = memfd_create("arrays", MFD_CLOEXEC);
  const absl::Cleanup close_it = [descriptor] { close(descriptor); };
  const std::string path = Text("/proc/self/fd/", descriptor);
  std::ofstream(path, std::ios::binary) << bytes;
  return ReadNpz(path);
}

}  // namespace

std::string ExerciseProgram(std::string_view bytes) {
  Random random(std::hash<std::string_view>()(bytes));
  std::string refusals;
  refusals += RefusalOf([&] {
    const auto weights = [&](const DeclaredWeights& declared) { return MadeUpWeights(declared, random); };
    Program program = LoadProgram(MappedFile("model", std::string(bytes)), {.read_weights = weights});
    refusals += RefusalOf([&] { Describe(program, random); });
    const CompiledModel model(std::move(program), Limited(random() % 3 == 0 ? "reference" : "cpu"));
    for (int run = 0; run < kRuns; ++run)
      refusals += RefusalOf([&] { model.Run(MadeUpInputs(model.program(), random)); });
  });
  return refusals;
}

std::string ExerciseWeights(std::string_view bytes) {
  return RefusalOf([&] {
    for (const Tensor& weight : ReadTensorRecords(MappedFile("weights", std::string(bytes)))) {
      Program program;
      Builder b(program);
      const Term real = b.Constant(weight).Op("cast", {DType::kF32});
      b.Output("y", b.Input("x", Type(DType::kF32, {})).Op("multiply", {real}));
      CompiledModel(std::move(program), Limited("cpu")).Run({{"x", Tensor::Zeros(DType::kF32, {})}});
    }
  });
}

std::string ExerciseArrays(std::string_view bytes) {
  return RefusalOf([&] {
    if (!bytes.starts_with("PK")) return Feed(DecodeNpy(bytes));
    for (const auto& [name, tensor] : ReadNpzBytes(bytes)) Feed(tensor);
  });
}

}  // namespace pirlift::testing
