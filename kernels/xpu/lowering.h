// How an op gets a device kernel: a function that records its launches, registered by op and element type.
#pragma once

#include <unordered_map>

#include "ir/shape/rule.h"
#include "kernels/executor/function_ref.h"
#include "kernels/xpu/recorder.h"

namespace pirlift::xpu {

using DeviceValues = std::unordered_map<const Value*, DeviceTensor>;

// One op at actual sizes. Its shape rule has accepted the operands, and some result is not empty.
class Lowering final : public RuleContext {
 public:
  // The elements of a value that the host has, or null.
  using HostElements = FunctionRef<const Tensor*(const Value*)>;

  // Adds the results of `op` to `values`.
  static void Record(const Operation& op, Recorder& recorder, DeviceValues& values, HostElements host);

  Recorder& recorder() const { return recorder_; }
  // It has no place if it is absent.
  DeviceTensor Operand(std::string_view param, int64_t index = 0) const;
  // A number attribute, as one element of `dtype`.
  DeviceTensor Number(std::string_view param, DType dtype) const;
  DeviceTensor Number(double number, DType dtype) const;

  // Of the first result slot.
  int64_t OutCount() const { return std::ssize(results_[0]); }
  DType OutDType() const { return results_[0].at(0).dtype; }
  Ints OutShape(int64_t index = 0) const { return ToSizes(results_[0].at(index).shape); }
  // The result, newly allocated.
  DeviceTensor Out(int64_t index = 0);
  void SetOut(const DeviceTensor& tensor, int slot = 0);
  // Recorder::Map, into the result.
  void Map(std::string_view formula, const std::vector<DeviceTensor>& operands);

 private:
  Lowering(const Operation& op, Recorder& recorder, DeviceValues& values, HostElements host);

  const Type& OperandType(int param, int64_t index) const override { return operands_[param][index]; }
  const Tensor* Data(int param, int64_t index) const override { return host_(op_.args()[param].values[index]); }

  const Operation& op_;
  Recorder& recorder_;
  DeviceValues& values_;
  HostElements host_;
  std::vector<List<Type>> operands_;
  std::vector<std::vector<Type>> results_;
};

// Of the op's first operand. Complex numbers are never taken.
enum class Takes : uint8_t { kFloat32, kReals, kAll };

struct LoweringEntry {
  std::string_view name;
  std::function<void(Lowering&)> record;
  Takes takes = Takes::kAll;
  // Which of its attributes the kernel cannot serve, or nothing.
  std::string (*refusal)(const Operation&) = nullptr;
  // The operands from this one on are read while recording, as mutable attributes are.
  int first_host_operand = INT32_MAX;
  int result_slots = 1;  // how many it computes
};
using LoweringTable = Table<LoweringEntry>;

}  // namespace pirlift::xpu
