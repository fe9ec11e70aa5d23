#include "tools/cli/profile.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "ir/shape/flops.h"
#include "kernels/cpu/ops/peak_rates.h"
#include "kernels/cpu/ops/producer.h"
#include "translator/files/output_file.h"

namespace pirlift {
namespace {

std::string Dump(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

double BytesOf(const Type& type) {
  return type.is_tensor() ? static_cast<double>(type.size().value() * SizeOf(type.dtype)) : 0;
}

}  // namespace

double Profile::Entry::Seconds() const {
  Reals sorted = seconds;
  std::sort(sorted.begin(), sorted.end());
  return sorted[sorted.count() / 2];
}

void Profile::Record(const CompiledModel& model, const NamedTensors& inputs) {
  ++calls_;
  events_.clear();
  model.Run(inputs, {.observer = [&](const StepReport& report) { Add(report); }});
}

void Profile::Add(const StepReport& report) {
  const Operation& op = report.op;
  const auto* fused = static_cast<const FusedKernel*>(op.payload().get());
  const auto [position, added] = index_.emplace(&op, entries_.size());
  if (added) entries_.push_back({fused != nullptr ? fused->ToString() : op.name(), op.location().ToString()});
  Entry& entry = entries_[position->second];
  entry.seconds.resize(calls_);
  entry.seconds.back() += report.seconds;
  events_.push_back({position->second, report.seconds});
  if (calls_ > 1 || report.results.empty()) return;

  const Type result = Type::Of(*report.results[0]);
  entry.result = result.ToString();
  if (op.schema().Has(Trait::kView) || !result.is_tensor()) return;
  entry.flops += fused != nullptr ? fused->Flops(report.operand_types, result)
                                  : CountFlops(report.operand_types, result).value_or(0);
  for (const Tensor* tensor : report.results) entry.bytes += BytesOf(Type::Of(*tensor));
  for (const Slot& param : op.schema().params) {
    for (const Type& type : report.operand_types.Ins(param.name)) entry.bytes += BytesOf(type);
  }
  if (const auto* assembly = dynamic_cast<const cpu::Assembly*>(fused)) entry.bytes += assembly->WeightBytes();
}

std::string Profile::ToText(int threads) const {
  double total = 0;
  for (const Entry& entry : entries_) total += entry.Seconds();
  std::string text = absl::StrFormat("%9s %6s %8s %7s  %-22s %s\n", "ms", "share", "GFLOP/s", "GB/s", "result", "step");
  for (const Entry& entry : entries_) {
    const double seconds = std::max(entry.Seconds(), 1e-9);
    absl::StrAppendFormat(&text, "%9.4f %5.1f%% %8.1f %7.1f  %-22s %s  [%s]\n", 1e3 * seconds, 100 * seconds / total,
                          1e-9 * entry.flops / seconds, 1e-9 * entry.bytes / seconds, entry.result, entry.what,
                          entry.where);
  }
  const cpu::PeakRates peak = cpu::MeasurePeakRates(threads);
  absl::StrAppendFormat(&text,
                        "%9.4f %6s %8.1f %7.1f  in all, and this machine's peaks (matrix product, main memory)\n",
                        1e3 * total, "", 1e-9 * peak.flops, 1e-9 * peak.bytes);
  return text;
}

std::string Profile::ToJson() const {
  nlohmann::json steps = nlohmann::json::array();
  for (const Entry& entry : entries_) {
    steps.push_back({{"step", entry.what},
                     {"source", entry.where},
                     {"result", entry.result},
                     {"ms", 1e3 * entry.Seconds()},
                     {"flops", entry.flops},
                     {"bytes", entry.bytes}});
  }
  return Dump(steps);
}

void Profile::WriteTrace(const std::filesystem::path& path) const {
  nlohmann::json events = nlohmann::json::array();
  double microseconds = 0;
  for (const Event& event : events_) {
    const Entry& entry = entries_[event.entry];
    events.push_back({{"name", entry.what},
                      {"ph", "X"},
                      {"pid", 0},
                      {"tid", 0},
                      {"ts", microseconds},
                      {"dur", 1e6 * event.seconds},
                      {"args", {{"source", entry.where}, {"result", entry.result}}}});
    microseconds += 1e6 * event.seconds;
  }
  OutputFile file(path);
  file.Write(Dump(events));
  file.Commit();
}

}  // namespace pirlift
