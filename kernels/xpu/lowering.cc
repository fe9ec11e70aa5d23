#include "kernels/xpu/lowering.h"

namespace pirlift::xpu {

Lowering::Lowering(const Operation& op, Recorder& recorder, DeviceValues& values, HostElements host)
    : RuleContext(op, nullptr), op_(op), recorder_(recorder), values_(values), host_(host) {
  for (const Argument& argument : op.args()) {
    List<Type>& types = operands_.emplace_back();
    for (const Value* value : argument.values)
      types.emplace_back(values.at(value).dtype, ToShape(values.at(value).shape));
  }
  results_ = Infer();
  for (size_t slot = 0; slot < results_.size(); ++slot) {
    Require(results_[slot].size() == op.result_slots()[slot].size(),
            "at these sizes it gives another count of results");
  }
}

void Lowering::Record(const Operation& op, Recorder& recorder, DeviceValues& values, HostElements host) {
  Lowering lowering(op, recorder, values, host);
  const LoweringEntry& entry = *LoweringTable::Find(op.name());
  const std::vector<Type>& results = lowering.results_[0];
  if (std::any_of(results.begin(), results.end(), [](const Type& type) { return !type.size().Is(0); }))
    return entry.record(lowering);
  for (int64_t i = 0; i < lowering.OutCount(); ++i) lowering.Out(i);
  for (int slot = 1; slot < entry.result_slots; ++slot) lowering.SetOut(values.at(op.result()), slot);
}

DeviceTensor Lowering::Operand(std::string_view param, int64_t index) const {
  return Has(param) ? values_.at(Arg(param).values[index]) : DeviceTensor();
}

DeviceTensor Lowering::Number(std::string_view param, DType dtype) const {
  const Attribute number = Scalar(param);
  if (number.Holds<int64_t>()) return recorder_.Constant(Tensor::FromInts(dtype, {}, {number.AsInt()}));
  return Number(number.AsComplex().real(), dtype);
}

DeviceTensor Lowering::Number(double number, DType dtype) const {
  return recorder_.Constant(Tensor::FromReals(dtype, {}, {number}));
}

DeviceTensor Lowering::Out(int64_t index) {
  return values_[op_.result_slots()[0][index]] = recorder_.Allocate(results_[0][index].dtype, OutShape(index));
}

void Lowering::SetOut(const DeviceTensor& tensor, int slot) {
  values_[op_.result_slots()[slot][0]] = tensor.Reshaped(ToSizes(results_[slot][0].shape));
}

void Lowering::Map(std::string_view formula, const std::vector<DeviceTensor>& operands) {
  SetOut(recorder_.Map(OutDType(), OutShape(), formula, operands));
}

}  // namespace pirlift::xpu
