// Times whole calls through the C++ and C APIs, on a model whose one op does next to nothing whatever the input's size.
// call_bench.py does the same for Python.
#include <benchmark/benchmark.h>

#include "pirlift/c_api.h"
#include "pirlift/model.h"

namespace {

constexpr std::string_view kFirstElement = R"(pirlift 1
  %x = data(name="x") : f32[N]
  %y = slice(input=%x, axes=[0], starts=[0], ends=[1], infer_flags=[1], decrease_axis=[])
  fetch(x=%y, name="y"))";

void CppCall(benchmark::State& state) {
  const pirlift::Predictor predictor =
      pirlift::Model::FromBytes({std::string(kFirstElement)}).value().Compile().value();
  const std::vector<float> x(state.range(0));
  for ([[maybe_unused]] auto iteration : state) {
    if (!predictor.Run({pirlift::Array::Borrow("x", x, {state.range(0)})}).ok()) state.SkipWithError("a call failed");
  }
}

void CCall(benchmark::State& state) {
  const auto check = [&](pirlift_error* error) {
    if (error != nullptr) state.SkipWithError(pirlift_error_get_message(error));
    pirlift_error_free(error);
  };
  pirlift_model* model = nullptr;
  pirlift_predictor* predictor = nullptr;
  check(pirlift_model_load_bytes(kFirstElement.data(), kFirstElement.size(), nullptr, 0, nullptr, &model));
  check(pirlift_model_compile(model, nullptr, &predictor));
  const int64_t size = state.range(0);
  const std::vector<float> x(size);
  for ([[maybe_unused]] auto iteration : state) {
    const pirlift_array input{.name = "x", .type = PIRLIFT_FLOAT32, .rank = 1, .shape = &size, .data = x.data()};
    pirlift_outputs* outputs = nullptr;
    check(pirlift_predictor_run(predictor, &input, 1, &outputs));
    pirlift_outputs_free(outputs);
  }
  pirlift_predictor_free(predictor);
  pirlift_model_free(model);
}

BENCHMARK(CppCall)->Arg(1)->Arg(1 << 24)->Unit(benchmark::kMicrosecond);
BENCHMARK(CCall)->Arg(1)->Arg(1 << 24)->Unit(benchmark::kMicrosecond);

}  // namespace

BENCHMARK_MAIN();
