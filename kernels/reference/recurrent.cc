#include "kernels/reference/recurrent.h"

#include <cmath>
#include <numeric>

#include "kernels/reference/support/cells.h"
#include "kernels/reference/support/time_steps.h"

namespace pirlift {
namespace {

using Step = TimeSteps::Step;

// Zeroed scratch memory with a row for each slot, or for each of `rows`.
template <class T>
class Buffer {
 public:
  Buffer(KernelContext& k, int64_t rows, int64_t width)
      : memory_(k.Scratch(kDTypeOf<T>, {Product(Ints{rows, width}) + kPadding})),
        all_{memory_.data<T>(), rows, width, width} {
    std::fill_n(all_.data, memory_.size(), T{});
  }
  // `initial` has a row for each sequence, or is null.
  Buffer(KernelContext& k, const TimeSteps& steps, int64_t width, const T* initial = nullptr)
      : Buffer(k, std::ssize(steps.tracks()), width) {
    for (int64_t slot = 0; slot < all_.rows && initial != nullptr; ++slot) {
      std::copy_n(initial + steps.tracks()[slot].sequence * width, width, all_.row(slot));
    }
  }

  const Columns<T>& all() const { return all_; }
  Columns<T> At(const Step& step) const {
    return {all_.row(step.first_slot), std::ssize(step.rows), all_.width, all_.width};
  }
  void SaveBySequence(const TimeSteps& steps, T* target) const {
    for (int64_t slot = 0; slot < all_.rows; ++slot) {
      std::copy_n(all_.row(slot), all_.width, target + steps.tracks()[slot].sequence * all_.width);
    }
  }

 private:
  static constexpr int64_t kPadding = 16;

  Tensor memory_;
  Columns<T> all_;
};

// The step's rows of `source`, plus `bias` if there is one.
template <class T>
void Load(const Step& step, const T* source, const T* bias, const Columns<T>& sums) {
  for (int64_t i = 0; i < sums.rows; ++i) {
    const T* row = source + step.rows[i] * sums.width;
    if (bias == nullptr) {
      std::copy_n(row, sums.width, sums.row(i));
    } else {
      std::transform(row, row + sums.width, bias, sums.row(i), std::plus<>());
    }
  }
}

template <class T>
void Store(const Step& step, const Columns<T>& state, T* target, int64_t stride) {
  for (int64_t i = 0; i < state.rows; ++i) std::copy_n(state.row(i), state.width, target + step.rows[i] * stride);
}

template <class T>
MatrixRef<T> Left(const Columns<T>& columns) {
  return {columns.data, columns.stride};
}

template <class T>
void Fill(const Columns<T>& columns, const T* row) {
  for (int64_t i = 0; i < columns.rows; ++i) std::copy_n(row, columns.width, columns.row(i));
}

// One direction of one layer of `rnn`.
template <class T>
class RnnPass {
 public:
  RnnPass(KernelContext& k, const GateMath<T>& math, const TimeSteps& steps, int64_t index)
      : k_(k),
        math_(math),
        steps_(steps),
        index_(index),
        width_(k.Int("hidden_size")),
        gates_(GateCount(k.String("mode"))),
        state_offset_(index * k.In("x").dim(1) * width_) {}

  void Run(const T* input, const Columns<T>& out) const {
    const Buffer<T> projected(k_, out.rows, gates_ * width_);
    const int64_t depth = k_.In("weight_list", 2 * index_).dim(1);
    Fill(projected.all(), Bias(0));
    const auto project = math_.prepare(k_, {Weight(0), depth, true}, depth, gates_ * width_);
    k_.ParallelFor(CeilBlocks(out.rows), kBlockRows * depth * gates_ * width_ / 16, [&](int64_t begin, int64_t end) {
      const int64_t first = begin * kBlockRows;
      const int64_t rows = std::min(end * kBlockRows, out.rows) - first;
      project({input + first * depth, depth}, {projected.all().row(first), rows, gates_ * width_, gates_ * width_});
    });
    Recur(projected.all().data, out);
  }

 private:
  static constexpr int64_t kBlockRows = 24;
  static int64_t CeilBlocks(int64_t rows) { return (rows + kBlockRows - 1) / kBlockRows; }

  // 0 for the input's, 1 for the state's.
  const T* Weight(int64_t which) const { return k_.Read<T>("weight_list", 2 * index_ + which); }
  const T* Bias(int64_t which) const {
    return k_.Read<T>("weight_list", k_.Arg("weight_list").values.count() / 2 + 2 * index_ + which);
  }

  void Recur(const T* projected, const Columns<T>& out) const {
    const bool is_lstm = gates_ == 4;
    const bool is_gru = gates_ == 3;
    const Buffer<T> hidden(k_, steps_, width_, k_.Read<T>("pre_state") + state_offset_);
    const Buffer<T> cell(k_, steps_, width_, is_lstm ? k_.Read<T>("pre_state", 1) + state_offset_ : nullptr);
    const Buffer<T> sums(k_, steps_, gates_ * width_);
    const Buffer<T> recalled(k_, steps_, is_gru ? gates_ * width_ : 0);
    const auto recall = math_.prepare(k_, {Weight(1), width_, true}, width_, gates_ * width_);
    const T* bias = Bias(1);
    const Activation<T> sigmoid{&math_, GateFunction::kSigmoid};
    const Activation<T> squash{&math_, k_.String("mode") == "RNN_RELU" ? GateFunction::kRelu : GateFunction::kTanh};
    const LstmCell<T> lstm{{.input = 0, .forget = 1, .candidate = 2, .output = 3}, sigmoid, squash, squash};
    steps_.Run([&](const Step& step) {
      const Columns<T> h = hidden.At(step);
      const Columns<T> gates = sums.At(step);
      Load(step, projected, is_gru ? nullptr : bias, gates);
      if (is_gru) Fill(recalled.At(step), bias);
      recall(Left(h), is_gru ? recalled.At(step) : gates);
      if (is_lstm) {
        lstm.Step(gates, cell.At(step), h);
      } else if (is_gru) {
        GruStep(gates, recalled.At(step), h, sigmoid, squash);
      } else {
        squash(gates);
        Update(h, [](int64_t, T, T next) { return next; }, gates);
      }
      Store(step, h, out.data, out.stride);
    });
    hidden.SaveBySequence(steps_, k_.Write<T>("state") + state_offset_);
    if (is_lstm) cell.SaveBySequence(steps_, k_.Write<T>("state", 1) + state_offset_);
  }

  // Unlike Fluid's GRU, this one resets the state after its product. The gates are reset, update and candidate.
  void GruStep(const Columns<T>& gates, const Columns<T>& recalled, const Columns<T>& hidden,
               const Activation<T>& sigmoid, const Activation<T>& squash) const {
    Update(gates.Part(0, 2 * width_), [](int64_t, T sum, T more) { return sum + more; }, recalled);
    sigmoid(gates.Part(0, 2 * width_));
    const Columns<T> candidate = gates.Part(2 * width_, width_);
    Update(
        candidate, [](int64_t, T sum, T reset, T more) { return sum + reset * more; }, gates,
        recalled.Part(2 * width_, width_));
    squash(candidate);
    BlendState(hidden, gates.Part(width_, width_), candidate, true);
  }

  KernelContext& k_;
  const GateMath<T>& math_;
  const TimeSteps& steps_;
  int64_t index_;
  int64_t width_;
  int64_t gates_;
  int64_t state_offset_;
};

}  // namespace

template <class T>
void RunLstm(KernelContext& k, const GateMath<T>& math) {
  const bool projects = k.Has("proj_weight");
  const int64_t width = k.OutShape("cell")[1];
  const int64_t hidden_width = k.OutShape("hidden")[1];
  const TimeSteps steps = TimeSteps::OfLod(k, "input", k.Bool("is_reverse"), 4 * width * hidden_width);
  const T* input = k.Read<T>("input");
  const T* bias = k.Read<T>("bias");
  auto lstm = LstmCell<T>::OfFluid(k, {.input = 1, .forget = 2, .candidate = 0, .output = 3}, math);
  if (k.Bool("use_peepholes")) lstm.peepholes = bias + 4 * width;
  if (projects) lstm.clip = static_cast<T>(k.Real("cell_clip"));
  const auto projection_clip = static_cast<T>(projects ? k.Real("proj_clip") : 0);
  // Paddle applies the cell's activation to the projection, whichever one other than the identity is asked for.
  const bool activates = projects && GateFunctionNamed(k.String("proj_activation")) != GateFunction::kIdentity;
  const auto recall = math.prepare(k, {k.Read<T>("weight"), 4 * width}, hidden_width, 4 * width);
  const auto project =
      projects ? math.prepare(k, {k.Read<T>("proj_weight"), hidden_width}, width, hidden_width) : nullptr;
  const Buffer<T> hidden(k, steps, hidden_width, k.Read<T>("h0"));
  const Buffer<T> cell(k, steps, width, k.Read<T>("c0"));
  const Buffer<T> sums(k, steps, 4 * width);
  const Buffer<T> unprojected(k, steps, projects ? width : 0);
  T* hidden_out = k.Write<T>("hidden");
  T* cell_out = k.Wants("cell") ? k.Write<T>("cell") : nullptr;
  steps.Run([&](const Step& step) {
    const Columns<T> h = hidden.At(step);
    Load(step, input, bias, sums.At(step));
    recall(Left(h), sums.At(step));
    lstm.Step(sums.At(step), cell.At(step), projects ? unprojected.At(step) : h);
    if (projects) {
      std::fill_n(h.data, h.rows * h.stride, T{});
      project(Left(unprojected.At(step)), h);
      if (activates) lstm.on_cell(h);
      if (projection_clip > 0) Clip(h, -projection_clip, projection_clip);
    }
    Store(step, h, hidden_out, hidden_width);
    if (cell_out != nullptr) Store(step, cell.At(step), cell_out, width);
  });
}

template <class T>
void RunGru(KernelContext& k, const GateMath<T>& math) {
  const int64_t width = k.In("weight").dim(0);
  const TimeSteps steps = TimeSteps::OfLod(k, "input", k.Bool("is_reverse"), 3 * width * width);
  const T* input = k.Read<T>("input");
  const T* bias = k.Read<T>("bias");
  // The weight is two matrices, one after the other in memory.
  const T* weight = k.Read<T>("weight");
  const auto recall_gates = math.prepare(k, {weight, 2 * width}, width, 2 * width);
  const auto recall_candidate = math.prepare(k, {weight + 2 * width * width, width}, width, width);
  const auto on_gate = Activation<T>::OfFluid(k, "gate_activation", math);
  const auto on_candidate = Activation<T>::OfFluid(k, "activation", math);
  const bool keeps_old = k.Bool("origin_mode");
  const Buffer<T> hidden(k, steps, width, k.Read<T>("h0"));
  const Buffer<T> sums(k, steps, 3 * width);
  T* out = k.Write<T>("hidden");
  steps.Run([&](const Step& step) {
    const Columns<T> h = hidden.At(step);
    const Columns<T> gates = sums.At(step).Part(0, 2 * width);
    const Columns<T> reset = gates.Part(width, width);
    const Columns<T> candidate = gates.Part(2 * width, width);
    Load(step, input, bias, sums.At(step));
    recall_gates(Left(h), gates);
    on_gate(gates);
    Update(reset, [](int64_t, T gate, T old) { return gate * old; }, h);
    recall_candidate(Left(reset), candidate);
    on_candidate(candidate);
    BlendState(h, gates, candidate, keeps_old);
    Store(step, h, out, width);
  });
}

template <class T>
void RunRnn(KernelContext& k, const GateMath<T>& math) {
  const Tensor& x = k.In("x");
  const int64_t batch = x.dim(1);
  const int64_t width = k.Int("hidden_size");
  const int64_t directions = k.Bool("is_bidirec") ? 2 : 1;
  const auto* lengths = k.Read<int64_t>("sequence_length");
  std::vector<TimeSteps::Track> tracks;
  for (int64_t i = 0; i < batch; ++i) {
    const int64_t length = lengths == nullptr ? x.dim(0) : lengths[i];
    Require(length >= 0 && length <= x.dim(0), "a sequence cannot have ", length, " of the ", x.dim(0), " steps");
    tracks.push_back({i, length, i});
  }
  Tensor input = x.As(kDTypeOf<T>);
  for (int64_t layer = 0; layer < k.Int("num_layers"); ++layer) {
    // Steps past a sequence's end stay zero.
    Tensor output = k.Scratch(kDTypeOf<T>, k.OutShape("out"));
    std::fill_n(output.data<T>(), output.size(), T{});
    for (int64_t direction = 0; direction < directions; ++direction) {
      const TimeSteps steps(k, tracks, batch, direction == 1, k.In("weight_list", 1).size());
      RnnPass<T>(k, math, steps, layer * directions + direction)
          .Run(input.data<T>(), {output.data<T>() + direction * width, x.dim(0) * batch, width, directions * width});
    }
    input = std::move(output);
  }
  k.SetOut("out", std::move(input));
}

template void RunLstm(KernelContext&, const GateMath<float>&);
template void RunGru(KernelContext&, const GateMath<float>&);
template void RunRnn(KernelContext&, const GateMath<float>&);

namespace {

template <class T>
typename GateMath<T>::AddProduct PlainProduct(KernelContext& k, MatrixRef<T> right, int64_t depth, int64_t width) {
  return [=, &k](MatrixRef<T> left, const Columns<T>& sums) {
    Gemm<T>(k, sums.rows, width, depth, left, right, sums.data, sums.stride, true);
  };
}

template <class T>
void PlainFunction(GateFunction function, const Columns<T>& values) {
  Update(values, [=](int64_t, T x) {
    if (function == GateFunction::kSigmoid) return 1 / (1 + std::exp(-x));
    return function == GateFunction::kTanh ? std::tanh(x) : std::max(x, T{});
  });
}

template <class T>
constexpr GateMath<T> kPlainMath = {PlainProduct<T>, PlainFunction<T>};

template <class T>
void Lstm(KernelContext& k) {
  RunLstm(k, kPlainMath<T>);
}

template <class T>
void Gru(KernelContext& k) {
  RunGru(k, kPlainMath<T>);
}

template <class T>
void Rnn(KernelContext& k) {
  RunRnn(k, kPlainMath<T>);
}

// At each step the cell reads a mean of its whole sequence, weighted by attention that depends on its state.
class AttentionLstm {
 public:
  explicit AttentionLstm(KernelContext& k)
      : depth_(k.In("x").dim(1)),
        width_(k.In("c0").dim(1)),
        weight_(k.Read<double>("attention_weight")),
        bias_(k.Has("attention_bias") ? k.Real("attention_bias") : 0),
        scale_(k.Has("attention_scalar") ? k.Real("attention_scalar") : 1),
        shift_(k.Has("attention_scalar") && k.Has("attention_scalar_bias") ? k.Real("attention_scalar_bias") : 0) {}

  static void Kernel(KernelContext& k) { AttentionLstm(k).Run(k); }

 private:
  void Run(KernelContext& k) const {
    const Ints& offsets = k.Offsets("x");
    const TimeSteps steps = TimeSteps::OfLod(k, "x", false, k.In("lstm_weight").size());
    const auto* x = k.Read<double>("x");
    const auto* weight = k.Read<double>("lstm_weight");
    const auto* bias = k.Read<double>("lstm_bias");
    const auto recall = PlainProduct<double>(k, {weight, 4 * width_}, width_, 4 * width_);
    const auto read = PlainProduct<double>(k, {weight + 4 * width_ * width_, 4 * width_}, depth_, 4 * width_);
    const auto lstm =
        LstmCell<double>::OfFluid(k, {.input = 1, .forget = 0, .candidate = 3, .output = 2}, kPlainMath<double>);
    const Buffer<double> hidden(k, steps, width_, k.Read<double>("h0"));
    const Buffer<double> cell(k, steps, width_, k.Read<double>("c0"));
    const Buffer<double> mean(k, steps, depth_);
    const Buffer<double> sums(k, steps, 4 * width_);
    const Buffer<double> attention(k, offsets.back(), 1);
    auto* hidden_out = k.Write<double>("hidden");
    auto* cell_out = k.Write<double>("cell");
    steps.Run([&](const Step& step) {
      for (int64_t slot = step.first_slot; slot < step.first_slot + std::ssize(step.rows); ++slot) {
        const TimeSteps::Track& track = steps.tracks()[slot];
        Attend(k, x + track.first_row * depth_, cell.all().row(slot),
               {attention.all().row(track.first_row), static_cast<size_t>(track.length)}, mean.all().row(slot));
      }
      Fill(sums.At(step), bias);
      read(Left(mean.At(step)), sums.At(step));
      recall(Left(hidden.At(step)), sums.At(step));
      lstm.Step(sums.At(step), cell.At(step), hidden.At(step));
      Store(step, hidden.At(step), hidden_out, width_);
      Store(step, cell.At(step), cell_out, width_);
    });
  }

  void Attend(KernelContext& k, const double* rows, const double* cell, std::span<double> shares, double* mean) const {
    const double base = std::inner_product(cell, cell + width_, weight_ + depth_, bias_);
    for (int64_t i = 0; i < std::ssize(shares); ++i) {
      const double score = std::inner_product(weight_, weight_ + depth_, rows + i * depth_, base);
      shares[i] = std::max(std::max(score, 0.0) * scale_ + shift_, 0.0);
    }
    const double top = *std::max_element(shares.begin(), shares.end());
    double total = 0;
    for (double& share : shares) total += share = std::exp(share - top);
    for (double& share : shares) share /= total;
    Gemm<double>(k, 1, depth_, std::ssize(shares), {shares.data(), std::ssize(shares)}, {rows, depth_}, mean, depth_);
  }

  int64_t depth_;
  int64_t width_;
  const double* weight_;
  double bias_;
  double scale_;
  double shift_;
};

const KernelTable kKernels = {
    {"attention_lstm", {{DType::kF64, AttentionLstm::Kernel}}},
    {"gru", PIRLIFT_FLOATS(Gru)},
    {"legacy.lstmp", PIRLIFT_FLOATS(Lstm)},
    {"lstm", PIRLIFT_FLOATS(Lstm)},
    {"rnn", PIRLIFT_FLOATS(Rnn)},
};

}  // namespace
}  // namespace pirlift
