// Random operands and a plain epilogue, for checking the dense kernels against their definitions.
#pragma once

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <numbers>
#include <random>
#include <vector>

#include "kernels/cpu/dense/epilogue.h"
#include "kernels/executor/thread_pool.h"

namespace pirlift::cpu {

inline double Activate(const Epilogue& epilogue, double x, int64_t column) {
  const double gate = std::clamp(epilogue.alpha * x + epilogue.beta, 0.0, 1.0);
  switch (epilogue.activation) {
    case Activation::kNone:
      return x;
    case Activation::kRelu:
      return std::max(x, 0.0);
    case Activation::kClip:
      return std::clamp<double>(x, epilogue.alpha, epilogue.beta);
    case Activation::kHardSwish:
      return x * gate;
    case Activation::kLeakyRelu:
      return x < 0 ? x * (epilogue.slopes ? epilogue.slopes[column] : epilogue.alpha) : x;
    case Activation::kHardSigmoid:
      return gate;
    case Activation::kSigmoid:
      return 1 / (1 + std::exp(-x));
    case Activation::kSwish:
      return x / (1 + std::exp(-epilogue.alpha * x));
    case Activation::kTanh:
      return std::tanh(x);
    case Activation::kGelu:
      return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2;
    case Activation::kGeluTanh:
      return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
  }
  return x;
}

// Turns [rows][columns] sums into results.
inline void ApplyEpilogue(const Epilogue& epilogue, int64_t columns, std::vector<double>& values) {
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const int64_t column = i % columns;
    const double residual = epilogue.residual ? epilogue.residual[i / columns * epilogue.residual_stride + column] : 0;
    double x = values[i] + (epilogue.bias ? epilogue.bias[column] : 0) + (epilogue.residual_last ? 0 : residual);
    x = Activate(epilogue, x, column);
    if (epilogue.scale) x = x * epilogue.scale[column] + epilogue.shift[column];
    values[i] = x + (epilogue.residual_last ? residual : 0);
  }
}

class DenseTest : public testing::Test {
 protected:
  int64_t Between(int64_t low, int64_t high) { return std::uniform_int_distribution<int64_t>(low, high)(random_); }
  int64_t OneOf(std::initializer_list<int64_t> choices) { return choices.begin()[Between(0, std::ssize(choices) - 1)]; }
  bool Sometimes() { return Between(0, 2) == 0; }
  ThreadPool& AnyPool() { return Sometimes() ? serial_ : parallel_; }

  void StartTrial(int trial) {
    random_.seed(trial);
    mappings_.clear();
  }

  // Values within +-`bound` that end at an inaccessible page, so that reading or writing past them faults.
  float* Random(int64_t count, float bound = 1) {
    auto* values = reinterpret_cast<float*>(Guarded(count * sizeof(float)));
    std::uniform_real_distribution<float> uniform(-bound, bound);
    std::generate_n(values, count, [&] { return uniform(random_); });
    return values;
  }

  const void* Misaligned(const float* values, int64_t count) {
    return std::memcpy(Guarded(count * sizeof(float) + 1), values, count * sizeof(float));
  }

  static int64_t Span(int64_t rows, int64_t stride, int64_t columns) {
    return rows == 0 ? 0 : (rows - 1) * stride + columns;
  }

  int64_t RandomStride(int64_t columns) { return columns + (Sometimes() ? Between(1, 9) : 0); }

  Epilogue RandomEpilogue(int64_t rows, int64_t columns) {
    Epilogue epilogue = {.residual_stride = RandomStride(columns), .residual_last = Sometimes()};
    if (!Sometimes()) epilogue.bias = Random(columns);
    if (Sometimes()) epilogue.residual = Random(Span(rows, epilogue.residual_stride, columns));
    epilogue.activation = static_cast<Activation>(Between(0, static_cast<int>(Activation::kGeluTanh)));
    epilogue.alpha = 0.25;
    epilogue.beta = 0.5;
    if (Sometimes()) epilogue.slopes = Random(columns);
    if (Sometimes()) {
      epilogue.scale = Random(columns);
      epilogue.shift = Random(columns);
    }
    return epilogue;
  }

  // An output, at times its own residual, and what it holds before the kernel runs.
  Output RandomOutput(int64_t rows, int64_t columns) {
    Output output = {.stride = RandomStride(columns), .epilogue = RandomEpilogue(rows, columns)};
    output.data = Random(Span(rows, output.stride, columns));
    before_.assign(output.data, output.data + Span(rows, output.stride, columns));
    if (output.epilogue.residual && Sometimes()) {
      output.epilogue.residual = output.data;
      output.epilogue.residual_stride = output.stride;
    }
    return output;
  }

  // Also checks that the gaps between the rows of the last RandomOutput are untouched.
  testing::AssertionResult Holds(const Output& output, int64_t columns, const std::vector<double>& expected) const {
    for (int64_t i = 0; i < std::ssize(before_); ++i) {
      const int64_t row = i / output.stride;
      const int64_t column = i % output.stride;
      const double wanted = column < columns ? expected[row * columns + column] : before_[i];
      if (std::abs(output.data[i] - wanted) <= 2e-5) continue;
      return testing::AssertionFailure() << "(" << row << ", " << column << ") is " << output.data[i] << ", not "
                                         << wanted;
    }
    return testing::AssertionSuccess();
  }

 private:
  char* Guarded(size_t bytes) {
    const size_t page = getpagesize();
    const size_t usable = (bytes / page + 1) * page;
    auto* start = static_cast<char*>(mmap(nullptr, usable + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(start, usable, PROT_READ | PROT_WRITE);
    mappings_.emplace_back(start, [=](void*) { munmap(start, usable + page); });
    return start + usable - bytes;
  }

  std::mt19937 random_;
  std::vector<std::shared_ptr<void>> mappings_;
  std::vector<float> before_;
  ThreadPool serial_{1};
  ThreadPool parallel_{3};
};

}  // namespace pirlift::cpu
