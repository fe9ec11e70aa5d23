#include "kernels/cpu/ops/conv_chain.h"

#include "ir/core/mapped_pages.h"
#include "kernels/reference/support/strided.h"

namespace pirlift::cpu {
namespace {

// An op's rule, asked about another first operand than the one it has.
class WithInput final : public RuleContext {
 public:
  WithInput(const Operation& op, const Shape& input) : RuleContext(op, nullptr), input_(DType::kF32, input) {}

 private:
  const Type& OperandType(int param, int64_t index) const override {
    return param == 0 ? input_ : RuleContext::OperandType(param, index);
  }

  Type input_;
};

}  // namespace

struct ConvChain::Stage {
  Stage(const Operation& source, Tensor weights, Tail after) : filter(std::move(weights)), tail(std::move(after)) {
    std::vector<Argument> args = source.args();
    for (Argument& argument : args) {
      for (Value*& value : argument.values) value = holder.AddArg(value->type());
    }
    op = &holder.Insert(nullptr, source.schema(), std::move(args), source.location());
    spec.transposed = source.name().ends_with("transpose");
    const WindowGeometry g = Over(holder.args()[0]->type().shape);
    spec.groups = g.groups;
    spec.in_channels = spec.transposed ? filter.dim(0) : filter.dim(1) * g.groups;
    spec.out_channels = g.output.channels.value();
    spec.y = {filter.dim(2), g.strides[0], g.dilations[0]};
    spec.x = {filter.dim(3), g.strides[1], g.dilations[1]};
  }

  WindowGeometry Over(const Shape& input) const {
    WithInput rule(*op, input);
    try {
      return spec.transposed ? TransposedConvGeometry(rule) : ConvGeometry(rule);
    } catch (const Error& error) {
      throw error.At(op->Describe());
    }
  }

  double Weights() const { return static_cast<double>(spec.taps() * spec.group_inputs() * spec.out_channels); }

  Block holder;  // of a copy of the op, which has left the program
  const Operation* op;
  ConvSpec spec;
  Tensor filter;  // until it is packed
  Tail tail;
  std::optional<Conv> conv;
};

class ConvChain::Bands final : public Producer::Launch {
 public:
  Bands(const ConvChain& chain, const std::vector<WindowGeometry>& geometries) : chain_(chain) {
    const ImageShape& input = geometries[0].input;
    images_ = {nullptr,
               input.batch.value(),
               input.spatial[0].value(),
               input.spatial[1].value(),
               input.channels.value(),
               chain.input_.planar};
    for (size_t i = 0; i < geometries.size(); ++i) {
      const WindowGeometry& g = geometries[i];
      stages_.push_back(
          {&*chain.stages_[i]->conv,
           {g.pad_begin[0].value(), g.pad_begin[1].value(), g.output.spatial[0].value(), g.output.spatial[1].value()}});
    }
  }

  void Run(OperandTensors operands, Rows out) const override {
    Images images = images_;
    images.data = operands[0].data<float>();
    Tensor gates;
    if (chain_.input_.gate >= 0) {
      const Tensor& gate = operands[chain_.input_.gate];
      if (gate.dim(0) != images.batch) gates = Broadcasted(gate, gate.shape().Replaced(0, images.batch));
      images.scale = (gates.defined() ? gates : gate).data<float>();
    }
    for (size_t i = 0; i < stages_.size(); ++i) stages_[i].epilogue = chain_.stages_[i]->tail.For(operands);
    RunConvChain(images, stages_, out.data, out.stride, operands.context.pool());
  }

 private:
  const ConvChain& chain_;
  Images images_;
  mutable std::vector<ConvStage> stages_;  // a launch belongs to one call at a time
};

ConvChain::ConvChain(const Operation& conv, Tensor filter, Input input, Tail tail) : input_(input) {
  stages_.push_back(std::make_unique<Stage>(conv, std::move(filter), std::move(tail)));
}

ConvChain::~ConvChain() = default;

void ConvChain::Append(ConvChain& next, int64_t first_operand) {
  for (std::unique_ptr<Stage>& stage : next.stages_) {
    if (stage->tail.residual >= 0) stage->tail.residual += first_operand - 1;
    stages_.push_back(std::move(stage));
  }
}

std::vector<WindowGeometry> ConvChain::Geometries(OperandTypes operands) const {
  Shape shape = operands[0].shape;
  if (input_.planar) shape = {shape[0], shape[2], shape[3], shape[1]};
  if (input_.gate >= 0) {
    operands.context.RequireEqual(
        shape, operands.context.Broadcast(shape, operands[input_.gate].shape, "an image and its gate"),
        "the sizes of an image before and after its gate");
  }
  std::vector<WindowGeometry> geometries;
  for (const std::unique_ptr<Stage>& stage : stages_) {
    shape = geometries.emplace_back(stage->Over(shape)).output.shape();
    stage->tail.Check(operands, shape);
  }
  return geometries;
}

Shape ConvChain::Infer(OperandTypes operands) const { return Geometries(operands).back().output.shape(); }

void ConvChain::Prepare(ThreadPool& pool) {
  for (const std::unique_ptr<Stage>& stage : stages_) {
    stage->conv.emplace(stage->spec, stage->filter.bytes(), stage->tail.WeightScale(), pool);
    ReleaseMappedPages(stage->filter);
    stage->filter = {};
  }
}

std::unique_ptr<Producer::Launch> ConvChain::Plan(OperandTypes operands) const {
  return std::make_unique<Bands>(*this, Geometries(operands));
}

double ConvChain::Flops(OperandTypes operands) const {
  const std::vector<WindowGeometry> geometries = Geometries(operands);
  double flops = 0;
  for (size_t i = 0; i < stages_.size(); ++i) {
    const ImageShape& windows = stages_[i]->spec.transposed ? geometries[i].input : geometries[i].output;
    flops += 2 * stages_[i]->Weights() * static_cast<double>((windows.batch * Product(windows.spatial)).value());
  }
  return flops;
}

double ConvChain::WeightBytes() const {
  double bytes = 0;
  for (const std::unique_ptr<Stage>& stage : stages_) bytes += sizeof(float) * stage->Weights();
  return bytes;
}

std::string ConvChain::ToString() const {
  std::string text = input_.gate >= 0 ? "gate" : "";
  for (const std::unique_ptr<Stage>& stage : stages_) {
    const ConvSpec& spec = stage->spec;
    const char* kind = spec.transposed                               ? "deconv "
                       : spec.groups > 1 && spec.group_inputs() == 1 ? "depthwise "
                                                                     : "conv ";
    text += Text(text.empty() ? "" : ", ", kind, spec.y.size, 'x', spec.x.size,
                 spec.y.stride > 1 ? Text('/', spec.y.stride) : "", ' ', spec.in_channels, '>', spec.out_channels,
                 stage->tail.description);
  }
  return text;
}

}  // namespace pirlift::cpu
