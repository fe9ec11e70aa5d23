#include <chrono>
#include <fstream>

#include "absl/strings/str_format.h"
#include "kernels/xpu/accelerator.h"
#include "kernels/xpu/placement.h"
#include "tools/cli/profile.h"
#include "tools/cli/shared_flags.h"

namespace pirlift {
namespace {

template <class Work>
double Milliseconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double PeakMegabytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  double kilobytes = 0;
  status >> kilobytes;
  return kilobytes / 1024;
}

// What one call asks of an accelerator, as JSON members or as a line of text.
std::string AcceleratorUse(const CompiledModel& model, const NamedTensors& inputs, const std::string& device,
                           bool json) {
  if (!xpu::NamesAccelerator(device)) return "";
  auto& [launches, uploads, downloads] = xpu::GetAccelerator(device).traffic();
  launches = uploads = downloads = 0;
  model.Run(inputs);
  const std::pair<const char*, int64_t> counts[] = {{"launches", launches},
                                                    {"uploads", uploads},
                                                    {"downloads", downloads},
                                                    {"fallbacks", std::ssize(xpu::Fallbacks(model.program()))}};
  std::string text;
  for (const auto& [name, count] : counts)
    text += json ? Text(", ", Quoted(name), ": ", count) : Text(text.empty() ? "each call: " : ", ", name, ' ', count);
  return json ? text : text + '\n';
}

class BenchCommand : public Command {
 public:
  std::vector<Flag> Flags() override {
    return model_.Flags() + inputs_.Flags() + device_.Flags() +
           std::vector<Flag>{
               {"--seconds", "How long to time the steady state (default 2)", &seconds_},
               {"--runs", "How many calls to time, instead of --seconds", &runs_},
               {"--profile", "Also time each step, beside this machine's peak rates", &profile_},
               {"--trace", "Write one call's steps to this file, for chrome://tracing or Perfetto", &trace_},
               {"--json", "Print for scripts", &json_}};
  }

  int Run() override {
    std::optional<CompiledModel> model;
    double load = Milliseconds([&] { model.emplace(model_.Load(), device_.options); });
    const NamedTensors inputs = inputs_.Read(model->program());
    load += Milliseconds([&] { model->Prepare(inputs); });
    const auto call = [&] { return Milliseconds([&] { model->Run(inputs); }); };
    const double first = call();
    const Reals times = Repeat(call);
    const double median = times[times.count() / 2];
    const double p99 = times[times.count() * 99 / 100];
    const double memory = PeakMegabytes();

    const std::string use = AcceleratorUse(*model, inputs, device_.options.device, json_);

    Profile profile;
    if (profile_ || !trace_.empty()) Repeat([&] { return Milliseconds([&] { profile.Record(*model, inputs); }); });
    if (!trace_.empty()) profile.WriteTrace(trace_);
    if (json_) {
      Print(absl::StrFormat(
          R"({"load_ms": %.3f, "first_ms": %.3f, "median_ms": %.4f, "p99_ms": %.4f, "peak_rss_mb": %.1f, "runs": %d%s%s})"
          "\n",
          load, first, median, p99, memory, times.size(), use, profile_ ? R"(, "steps": )" + profile.ToJson() : ""));
      return 0;
    }
    if (profile_) Print(profile.ToText(device_.options.threads));
    Print(absl::StrFormat(
        "load %.2f ms, first call %.2f ms, then %.3f ms (median of %d; least %.3f, p99 %.3f), peak memory %.0f MB\n",
        load, first, median, times.size(), times[0], p99, memory));
    Print(use);
    return 0;
  }

 private:
  // The times of enough calls, sorted.
  Reals Repeat(const std::function<double()>& call) const {
    constexpr int64_t kLeastRuns = 3;
    Reals times;
    for (double total = 0; runs_ > 0 ? times.count() < runs_ : times.count() < kLeastRuns || total < 1000 * seconds_;) {
      total += times.emplace_back(call());
    }
    std::sort(times.begin(), times.end());
    return times;
  }

  ModelFlags model_;
  InputFlags inputs_;
  DeviceFlags device_;
  double seconds_ = 2;
  int runs_ = 0;
  bool profile_ = false;
  std::string trace_;
  bool json_ = false;
};

const CommandTable kCommands = {{"bench", "Time loading a model, its first call and its steady state",
                                 "model.pdmodel --shape 1,3,224,224 --profile", MakeCommand<BenchCommand>}};

}  // namespace
}  // namespace pirlift
