#include "ir/ops/quantize.h"

#include "ir/ops/support/formulas.h"
#include "translator/legacy/legacy_op.h"
#include "translator/legacy/translator.h"

namespace pirlift {
namespace {

// An observer that is not learning leaves its variables as they are.
void KeepObservations(LegacyOp& op) {
  for (const char* slot : {"OutScale", "OutScales", "OutState", "OutAccum"}) op.Keep(slot);
}

// What an output holds from earlier steps; absent if it is not persistable.
Term StoredOutput(LegacyOp& op, std::string_view slot) {
  const VarDesc* var = op.Declared(slot);
  return var != nullptr && var->IsStored() ? op.translator().Read(var->name) : Term();
}

// Before qmin and qmax existed, bit_length gave the range.
OpDraft LinearDraft(LegacyOp& op) {
  OpDraft draft = op.Draft();
  if (!op.HasAttr("qmax")) {
    const int64_t largest = LargestLevel(op.Int("bit_length"));
    draft["qmin"] = -largest - 1;
    draft["qmax"] = largest;
  }
  draft["in_accum"] = draft["in_state"] = Terms{};
  draft["is_test"] = true;
  op.Ignore("moving_rate");
  KeepObservations(op);
  return draft;
}

Term LearnScale(LegacyOp& op) {
  constexpr float kMovingRate = 0.9F;  // Paddle's kernel does not read the attribute
  if (op.Int("quant_axis") >= 0) return AbsMax(op.In("X"), op.Int("quant_axis"));
  const MovingAbsMax moving(op.In("X"), op.In("InAccum"), op.In("InState"), kMovingRate);
  op.Bind("OutAccum", moving.accum);
  op.Bind("OutState", moving.state);
  return moving.scale;
}

void ConvertQuantizeLinear(LegacyOp& op) {
  OpDraft draft = LinearDraft(op);
  if (!op.Bool("is_test")) {
    const Term scale = LearnScale(op);
    op.Bind("OutScale", scale);
    draft["scale"] = scale;
  }
  op.Emit(std::move(draft));
}

void ConvertDequantizeLinear(LegacyOp& op) { op.Emit(LinearDraft(op)); }

void ConvertMovingAverageObserver(LegacyOp& op) {
  op.Emit(op.Draft());
  if (op.Bool("is_test")) KeepObservations(op);
}

void ConvertChannelWiseQuantize(LegacyOp& op) {
  if (!op.Bool("is_test")) {
    op.Emit(op.Draft());
    return;
  }
  const Term scale = StoredOutput(op, "OutScale");
  Require(static_cast<bool>(scale), "with is_test it reads OutScale, which must be persistable");
  const Quantizer quantizer{op.Int("bit_length"), op.Int("round_type"), op.Int("quant_axis")};
  op.Bind("Out", quantizer.Quantize(op.In("X"), scale));
  KeepObservations(op);
}

// The largest of the last `window_size` steps' scales, searched for anew only when it leaves the window.
Term LearnScaleInWindow(LegacyOp& op) {
  const int64_t length = op.Int("window_size");
  Require(length > 0, "window_size must be positive");
  const Term current = AbsMax(op.In("X"));
  const Term last = op.In("InScale");
  const Term step = Item(op.In("Iter"));
  const Term positions = Arange(Scalar(op.builder(), length, step.dtype()));
  const Term is_slot = Equal(positions, Binary("remainder", step, static_cast<double>(length)));
  const Term zeros = FullLike(Cast(positions, current.dtype()), 0);
  const Term stored = StoredOutput(op, "OutScales");
  const Term old_window = stored ? stored : zeros;
  const Term window = Where(is_slot, zeros + current, old_window);
  op.Bind("OutScales", window);
  const Term dropped = Sum(Where(is_slot, old_window, zeros));
  const Term largest = AbsMax(Where(positions < Maximum(step, 1), window, zeros));
  return Where(last < current, current, Where(Abs(last - dropped) < 1e-6, largest, last));
}

void ConvertRangeQuantize(LegacyOp& op) {
  OpDraft draft = op.Draft();
  KeepObservations(op);
  if (!op.Bool("is_test")) {
    const Term scale = LearnScaleInWindow(op);
    op.Bind("OutScale", scale);
    draft["in_scale"] = scale;
    draft["is_test"] = true;
  }
  op.Bind("Out", op.builder().Create(std::move(draft))["out"]);
}

const ConverterTable kConverters = {{"quantize_linear", ConvertQuantizeLinear},
                                    {"dequantize_linear", ConvertDequantizeLinear},
                                    {"moving_average_observer", ConvertMovingAverageObserver},
                                    {"fake_channel_wise_quantize_abs_max", ConvertChannelWiseQuantize},
                                    {"fake_quantize_range_abs_max", ConvertRangeQuantize}};

}  // namespace
}  // namespace pirlift
