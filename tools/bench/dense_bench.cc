// Times the dense kernels on layers of well-known models, on one thread. FLOP/s counts the arithmetic of the
// definition, so Winograd's algorithm can exceed the processor's peak.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <random>

#include "kernels/cpu/dense/conv.h"
#include "kernels/cpu/dense/gemm.h"

namespace pirlift::cpu {
namespace {

FloatBuffer RandomFloats(int64_t count) {
  FloatBuffer floats(count);
  std::minstd_rand random(1);
  std::generate_n(floats.data(), count, [&] { return std::uniform_real_distribution<float>(-1, 1)(random); });
  return floats;
}

void ReportRate(benchmark::State& state, int64_t multiply_adds) {
  state.counters["FLOP"] = {2 * static_cast<double>(multiply_adds), benchmark::Counter::kIsIterationInvariantRate};
}

void MatrixProduct(benchmark::State& state) {
  const int64_t rows = state.range(0);
  const int64_t depth = state.range(1);
  const int64_t columns = state.range(2);
  ThreadPool pool(1);
  const PackedMatrix right({RandomFloats(depth * columns).data(), depth, columns, columns}, pool);
  const FloatBuffer left = RandomFloats(rows * depth);
  const FloatBuffer output(rows * columns);
  for ([[maybe_unused]] auto iteration : state)
    Gemm({left.data(), rows, depth}, right.panels(), {output.data(), columns}, pool);
  ReportRate(state, rows * depth * columns);
}

// With a bias and a ReLU. Three channels are read as planes, as a model's input is.
void Convolution(benchmark::State& state) {
  const int64_t side = state.range(0);
  const Window window = {state.range(4), state.range(5)};
  const ConvSpec spec = {state.range(1), state.range(2), state.range(3), window, window};
  const int64_t out_side = CeilDiv(side, window.stride);
  const int64_t weights = spec.out_channels * spec.group_inputs() * spec.taps();
  ThreadPool pool(1);
  const Conv conv(spec, RandomFloats(weights).data(), nullptr, pool);
  const FloatBuffer input = RandomFloats(side * side * spec.in_channels);
  const FloatBuffer bias = RandomFloats(spec.out_channels);
  const FloatBuffer output(out_side * out_side * spec.out_channels);
  for ([[maybe_unused]] auto iteration : state) {
    conv.Run({input.data(), 1, side, side, spec.in_channels, spec.in_channels == 3},
             {window.size / 2, window.size / 2, out_side, out_side},
             {output.data(), spec.out_channels, {.bias = bias.data(), .activation = Activation::kRelu}}, pool);
  }
  ReportRate(state, out_side * out_side * weights);
}

BENCHMARK(MatrixProduct)
    ->ArgNames({"rows", "depth", "columns"})
    ->Args({128, 768, 3072})
    ->Args({197, 384, 1536})
    ->Args({1, 2048, 1000});

BENCHMARK(Convolution)
    ->ArgNames({"side", "in", "out", "groups", "kernel", "stride"})
    ->Args({14, 1024, 256, 1, 1, 1})
    ->Args({160, 48, 48, 1, 1, 1})
    ->Args({640, 3, 16, 1, 3, 2})
    ->Args({224, 3, 64, 1, 7, 2})
    ->Args({256, 64, 64, 1, 3, 2})
    ->Args({160, 96, 24, 1, 3, 1})
    ->Args({56, 64, 64, 1, 3, 1})
    ->Args({14, 256, 256, 1, 3, 1})
    ->Args({80, 256, 64, 1, 9, 1})
    ->Args({80, 96, 1, 1, 3, 1})
    ->Args({160, 48, 48, 48, 3, 1})
    ->Args({40, 192, 192, 192, 5, 1})
    ->Args({64, 32, 192, 32, 3, 1});

}  // namespace
}  // namespace pirlift::cpu

BENCHMARK_MAIN();
