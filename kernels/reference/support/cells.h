// One time step of the recurrent cells, for a batch of rows.
#pragma once

#include <algorithm>

#include "kernels/reference/recurrent.h"

namespace pirlift {

template <class T>
void Clip(const Columns<T>& values, T low, T high) {
  for (int64_t row = 0; row < values.rows; ++row) {
    T* value = values.row(row);
    for (int64_t i = 0; i < values.width; ++i) value[i] = std::min(std::max(value[i], low), high);
  }
}

// Sets each element of `out` to `formula` of its column, itself and the same element of each of `in`.
template <class T, class Formula, class... In>
void Update(const Columns<T>& out, Formula formula, const In&... in) {
  for (int64_t row = 0; row < out.rows; ++row) {
    T* value = out.row(row);
    for (int64_t i = 0; i < out.width; ++i) value[i] = formula(i, value[i], in.row(row)[i]...);
  }
}

template <class T>
struct Activation {
  // Fluid's ops hold a sigmoid's argument to a range, which shows in a long sequence's saturated gates.
  static Activation OfFluid(const KernelContext& k, std::string_view param, const GateMath<T>& math) {
    const GateFunction function = GateFunctionNamed(k.String(param));
    return {&math, function, function == GateFunction::kSigmoid};
  }

  void operator()(const Columns<T>& values) const {
    if (clips) Clip<T>(values, -40, 13);
    if (function != GateFunction::kIdentity) math->apply(function, values);
  }

  const GateMath<T>* math;
  GateFunction function;
  bool clips = false;
};

template <class T>
struct LstmCell {
  // Where each gate lies among the four.
  struct Order {
    int64_t input;
    int64_t forget;
    int64_t candidate;
    int64_t output;
  };

  static LstmCell OfFluid(const KernelContext& k, Order order, const GateMath<T>& math) {
    return {order, Activation<T>::OfFluid(k, "gate_activation", math),
            Activation<T>::OfFluid(k, "candidate_activation", math),
            Activation<T>::OfFluid(k, "cell_activation", math)};
  }

  // `sums` holds the four gates before their activations, and is overwritten.
  void Step(const Columns<T>& sums, const Columns<T>& cell, const Columns<T>& hidden) const {
    const int64_t width = cell.width;
    const auto open = [&](int64_t place, int64_t peephole) {
      const Columns<T> gate = sums.Part(place * width, width);
      if (peepholes != nullptr) {
        Update(
            gate, [weight = peepholes + peephole * width](int64_t i, T sum, T c) { return sum + weight[i] * c; }, cell);
      }
      on_gate(gate);
      return gate;
    };
    const Columns<T> input = open(order.input, 0);
    const Columns<T> forget = open(order.forget, 1);
    const Columns<T> candidate = sums.Part(order.candidate * width, width);
    on_candidate(candidate);
    Update(cell, [](int64_t, T c, T f, T i, T g) { return c * f + i * g; }, forget, input, candidate);
    if (clip > 0) Clip(cell, -clip, clip);
    const Columns<T> output = open(order.output, 2);
    Update(hidden, [](int64_t, T, T c) { return c; }, cell);
    on_cell(hidden);
    Update(hidden, [](int64_t, T h, T o) { return h * o; }, output);
  }

  Order order;
  Activation<T> on_gate;
  Activation<T> on_candidate;
  Activation<T> on_cell;
  const T* peepholes = nullptr;  // of the input, forget and output gates
  T clip = 0;
};

// The last part of a GRU's step. `keeps_old` says that the update gate is the share of the old state.
template <class T>
void BlendState(const Columns<T>& hidden, const Columns<T>& update, const Columns<T>& candidate, bool keeps_old) {
  if (keeps_old) {
    Update(hidden, [](int64_t, T h, T u, T c) { return c + u * (h - c); }, update, candidate);
  } else {
    Update(hidden, [](int64_t, T h, T u, T c) { return h + u * (c - h); }, update, candidate);
  }
}

}  // namespace pirlift
