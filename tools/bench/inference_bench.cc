// Times shape inference: on generated programs of growing length, and on each model named on the command line.
#include <benchmark/benchmark.h>

#include "ir/core/census.h"
#include "ir/ops/terms.h"
#include "ir/shape/inference.h"
#include "ir/shape/input_symbols.h"
#include "translator/load.h"

namespace pirlift {
namespace {

// Blocks that halve an image and grow it again, reshape by a computed size, and pick a data-dependent number of items.
Program Generated(int64_t ops) {
  Program program;
  Builder b(program);
  Term image = b.Input("x", SymbolicInput(DType::kF32, {-1, 4, -1, -1}, 0, 0));
  const Term filter = b.Parameter("w", Type(DType::kF32, {4, 4, 2, 2}));
  const Argument two = Ints(2, 2);
  while (std::ssize(program.body().ops()) < ops) {
    const Term small = image.Op("conv2d", {filter}, {{"strides", two}});
    image = ReshapeLike(small.Op("conv2d_transpose", {filter}, {{"strides", two}}), image) + image;
    const Term picked = image.Op("nonzero");
    Concat({picked, image.Op("relu").Op("nonzero")}, 1);
  }
  return program;
}

void TimeInference(benchmark::State& state, Program&& program) {
  for ([[maybe_unused]] auto iteration : state) InferProgram(program);
  state.counters["ops"] = static_cast<double>(Census(program).op_count);
}

void GeneratedProgram(benchmark::State& state) { TimeInference(state, Generated(state.range(0))); }
BENCHMARK(GeneratedProgram)->RangeMultiplier(10)->Range(1000, 100'000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace pirlift

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  for (int i = 1; i < argc; ++i) {
    const auto time_model = [path = argv[i]](benchmark::State& state) {
      pirlift::TimeInference(state, pirlift::LoadProgram(path, {.weights = pirlift::LoadOptions::Weights::kNone}));
    };
    benchmark::RegisterBenchmark(argv[i], time_model)->Unit(benchmark::kMillisecond);
  }
  benchmark::RunSpecifiedBenchmarks();
}
