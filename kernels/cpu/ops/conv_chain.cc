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
    op = &CopyOutOfProgram(source, holder);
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
  Prologue prologue;
  Tail tail;
  std::optional<Conv> conv;
};

class ConvChain::Bands final : public Producer::Launch {
 public:
  Bands(const ConvChain& chain, OperandTypes operands) : chain_(chain), prologues_(chain.stages_.size()) {
    Shape lead = operands[0].shape;
    const std::vector<WindowGeometry> geometries = chain.Geometries(operands);
    for (size_t i = 0; i < geometries.size(); ++i) {
      const Stage& stage = *chain.stages_[i];
      const WindowGeometry& g = geometries[i];
      if (!stage.prologue.parts.empty())
        prologues_[i] = std::make_unique<ProloguePixels>(stage.prologue, operands, lead);
      stages_.push_back({.conv = &*stage.conv,
                         .placement = {g.pad_begin[0].value(), g.pad_begin[1].value(), g.output.spatial[0].value(),
                                       g.output.spatial[1].value()},
                         .prologue = prologues_[i].get()});
      if (i == 0 || !SameShape(lead, g.input.shape())) {
        const Ints sizes = ToSizes(g.input.shape());
        series_.push_back(
            {i, {nullptr, sizes[0], sizes[1], sizes[2], prologues_[i] ? 0 : sizes[3], i == 0 && chain.input_.planar}});
      }
      lead = g.output.shape();
      ++series_.back().count;
      series_.back().result = ToSizes(lead);
    }
  }

  void Run(OperandTensors operands, Rows out) const override {
    Tensor gates = chain_.input_.gate >= 0 ? operands[chain_.input_.gate] : Tensor();
    if (const int64_t batch = series_[0].input.batch; gates.defined() && gates.dim(0) != batch)
      gates = Broadcasted(gates, gates.shape().Replaced(0, batch));
    Tensor input = operands[0];
    for (const Series& series : series_) {
      Images images = series.input;
      images.data = input.data<float>();
      if (series.first == 0 && gates.defined()) images.scale = gates.data<float>();
      for (size_t i = series.first; i < series.first + series.count; ++i) {
        stages_[i].epilogue = chain_.stages_[i]->tail.For(operands);
        if (prologues_[i]) prologues_[i]->Bind(operands, i == series.first ? images.data : nullptr);
      }
      Tensor result = &series == &series_.back() ? Tensor() : operands.context.Scratch(DType::kF32, series.result);
      const Rows to = result.defined() ? Rows{result.data<float>(), series.result.back()} : out;
      RunConvChain(images, std::span(stages_).subspan(series.first, series.count), to.data, to.stride,
                   operands.context.pool());
      input = std::move(result);
    }
  }

 private:
  // Stages that run as one. There are several only if a prologue broadcasts the result before it, so needs all of it.
  struct Series {
    size_t first;
    Images input;
    size_t count = 0;
    Ints result;
  };

  const ConvChain& chain_;
  std::vector<std::unique_ptr<ProloguePixels>> prologues_;
  std::vector<Series> series_;
  mutable std::vector<ConvStage> stages_;  // a launch belongs to one call at a time
};

ConvChain::ConvChain(const Operation& conv, Tensor filter, Input input, Tail tail) : input_(input) {
  stages_.push_back(std::make_unique<Stage>(conv, std::move(filter), std::move(tail)));
  stages_[0]->spec.input_step = input.step;
}

ConvChain::~ConvChain() = default;

void ConvChain::Append(ConvChain& next, int64_t first_operand) {
  for (std::unique_ptr<Stage>& stage : next.stages_) {
    if (stage->tail.residual >= 0) stage->tail.residual += first_operand - 1;
    for (Prologue::Part& part : stage->prologue.parts) {
      for (int64_t& operand : part.operands) operand += operand > 0 ? first_operand - 1 : 0;
    }
    stages_.push_back(std::move(stage));
  }
}

void ConvChain::Prepend(Prologue prologue, bool flows) {
  stages_[0]->prologue = std::move(prologue);
  flows_ = flows;
}

bool ConvChain::ReadsInputAsItIs() const {
  return !input_.planar && input_.gate < 0 && stages_[0]->prologue.parts.empty();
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
    if (!stage->prologue.parts.empty()) shape = stage->prologue.Infer(operands, shape);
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
  return std::make_unique<Bands>(*this, operands);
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
    if (!stage->prologue.parts.empty()) text += (text.empty() ? "" : ", ") + stage->prologue.ToString();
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
