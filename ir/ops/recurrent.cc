#include "ir/ops/recurrent.h"

#include "ir/ops/terms.h"
#include "ir/shape/rule.h"

namespace pirlift {

GateFunction GateFunctionNamed(std::string_view name) {
  if (name == "sigmoid") return GateFunction::kSigmoid;
  if (name == "tanh") return GateFunction::kTanh;
  if (name == "relu") return GateFunction::kRelu;
  Require(name == "identity" || name.empty(), "the activation ", Quoted(name),
          " is not sigmoid, tanh, relu or identity");
  return GateFunction::kIdentity;
}

Term Apply(GateFunction function, Term x) {
  if (function == GateFunction::kIdentity) return x;
  return x.Op(function == GateFunction::kSigmoid ? "sigmoid" : function == GateFunction::kTanh ? "tanh" : "relu");
}

int64_t GateCount(std::string_view mode) {
  if (mode == "LSTM") return 4;
  if (mode == "GRU") return 3;
  Require(mode == "RNN_TANH" || mode == "RNN_RELU", "mode ", Quoted(mode), " is not LSTM, GRU, RNN_TANH or RNN_RELU");
  return 1;
}

namespace {

void RequireShape(RuleContext& c, std::string_view param, const Shape& shape, int64_t index = 0) {
  if (c.Has(param))
    c.RequireEqual(c.In(param, index).shape, shape, Text("the shape of ", param, " and the one it needs"));
}

void RequireSize(RuleContext& c, std::string_view param, Dim size, int64_t index = 0) {
  if (c.Has(param))
    c.RequireEqual(c.In(param, index).size(), size, Text("the size of ", param, " and the one it needs"));
}

void CheckActivations(const RuleContext& c) {
  for (const Slot& param : c.schema().params) {
    if (param.name.ends_with("activation")) GateFunctionNamed(c.String(param.name));
  }
}

void InferLstm(RuleContext& c) {
  CheckActivations(c);
  const Type& input = c.InOfRank("input", 2);
  const Dim hidden = c.InOfRank("weight", 2).dim(0);
  const Dim width = c.Has("proj_weight") ? c.InOfRank("proj_weight", 2).dim(0) : hidden;
  const Dim sequences = c.Sequences("input");
  RequireShape(c, "input", {input.dim(0), 4 * width});
  RequireShape(c, "weight", {hidden, 4 * width});
  RequireShape(c, "proj_weight", {width, hidden});
  RequireSize(c, "bias", (c.Bool("use_peepholes") ? 7 : 4) * width);
  RequireShape(c, "h0", {sequences, hidden});
  RequireShape(c, "c0", {sequences, width});
  c.Set("hidden", input.dtype, {input.dim(0), hidden});
  c.Set("cell", input.dtype, {input.dim(0), width});
}

void InferGru(RuleContext& c) {
  CheckActivations(c);
  const Type& input = c.InOfRank("input", 2);
  const Dim width = c.InOfRank("weight", 2).dim(0);
  RequireShape(c, "input", {input.dim(0), 3 * width});
  RequireShape(c, "weight", {width, 3 * width});
  RequireSize(c, "bias", 3 * width);
  RequireShape(c, "h0", {c.Sequences("input"), width});
  c.Set("hidden", input.dtype, {input.dim(0), width});
}

void InferAttentionLstm(RuleContext& c) {
  CheckActivations(c);
  const Type& x = c.InOfRank("x", 2);
  const Dim width = c.InOfRank("c0", 2).dim(1);
  for (const char* state : {"c0", "h0"}) RequireShape(c, state, {c.Sequences("x"), width});
  RequireSize(c, "attention_weight", x.dim(1) + width);
  for (const char* number : {"attention_bias", "attention_scalar", "attention_scalar_bias"}) RequireSize(c, number, 1);
  RequireShape(c, "lstm_weight", {x.dim(1) + width, 4 * width});
  RequireSize(c, "lstm_bias", 4 * width);
  c.Set("hidden", x.dtype, {x.dim(0), width});
  c.Set("cell", x.dtype, {x.dim(0), width});
}

void InferRnn(RuleContext& c) {
  const Type& x = c.InOfRank("x", 3);
  const int64_t gates = GateCount(c.String("mode"));
  const int64_t directions = c.Bool("is_bidirec") ? 2 : 1;
  const int64_t cells = c.Int("num_layers") * directions;
  const Dim width = c.Int("hidden_size");
  if (!c.Bool("is_test") && c.Real("dropout_prob") != 0 && cells > directions) {
    Unsupported("pirlift has no dropout between the layers of an RNN that is being trained");
  }
  Require(cells > 0 && c.Arg("weight_list").values.count() == 4 * cells,
          "each layer needs 4 weights for each direction");
  for (int64_t cell = 0; cell < cells; ++cell) {
    RequireShape(c, "weight_list", {gates * width, cell < directions ? x.dim(2) : directions * width}, 2 * cell);
    RequireShape(c, "weight_list", {gates * width, width}, 2 * cell + 1);
    for (int64_t bias : {0, 1}) RequireSize(c, "weight_list", gates * width, 2 * (cells + cell) + bias);
  }
  RequireSize(c, "sequence_length", x.dim(1));
  const int64_t states = c.String("mode") == "LSTM" ? 2 : 1;
  Require(c.Arg("pre_state").values.count() == states, "its mode takes ", states, " initial states");
  for (int64_t i = 0; i < states; ++i) {
    RequireShape(c, "pre_state", {cells, x.dim(1), width}, i);
    c.Set("state", x.dtype, {cells, x.dim(1), width});
  }
  c.Set("out", x.dtype, {x.dim(0), x.dim(1), directions * width});
  c.Set("dropout_state_out", DType::kU8, {0});
}

void ExpandGruUnit(Expansion& e) {
  const auto function = [&](std::string_view param) {
    Require(e.Int(param) >= 0 && e.Int(param) <= 3, param, " must be from 0 to 3");
    return static_cast<GateFunction>(e.Int(param));
  };
  const Term previous = e.In("hidden_prev");
  const Dim known_width = e.In("weight").dim(0);
  if (!known_width.is_constant()) Unsupported("the shape of weight is known only at run time");
  const int64_t width = known_width.value();
  const Term input = e.Has("bias") ? e.In("input") + e.In("bias") : e.In("input");
  // The weight is two matrices, one after the other in memory.
  const Term weights = Reshape(e.In("weight"), Ints{3 * width, width});
  const Term gate_weight = Reshape(Slice(weights, 0, 0, 2 * width), Ints{width, 2 * width});
  const Term gates = Apply(function("gate_activation"), Slice(input, 1, 0, 2 * width) + MatMul(previous, gate_weight));
  const Term update = Slice(gates, 1, 0, width);
  const Term reset = Slice(gates, 1, width, 2 * width) * previous;
  const Term candidate = Apply(function("activation"), Slice(input, 1, 2 * width, INT32_MAX) +
                                                           MatMul(reset, Slice(weights, 0, 2 * width, 3 * width)));
  e.Set("gate", Concat({gates, candidate}, 1));
  e.Set("reset_hidden_prev", reset);
  e.Set("hidden", e.Bool("origin_mode") ? candidate + update * (previous - candidate)
                                        : previous + update * (candidate - previous));
}

const RuleTable kRules = {
    {"attention_lstm", InferAttentionLstm},
    {"gru", InferGru},
    {"lstm", InferLstm},
    {"rnn", InferRnn},
};
const ExpansionTable kExpansions = {{"gru_unit", ExpandGruUnit}};

}  // namespace
}  // namespace pirlift
