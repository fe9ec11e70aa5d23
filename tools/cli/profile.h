#pragma once

#include <filesystem>
#include <string>
#include <unordered_map>
#include <vector>

#include "kernels/executor/compiled_model.h"

namespace pirlift {

// Where a model's calls spend their time, step by step.
class Profile {
 public:
  // Makes one more call.
  void Record(const CompiledModel& model, const NamedTensors& inputs);

  // Each step with its median time a call, beside the rates that this machine reaches on that many threads.
  std::string ToText(int threads) const;
  std::string ToJson() const;
  // The last call, in Chrome's trace format.
  void WriteTrace(const std::filesystem::path& path) const;

 private:
  struct Entry {
    double Seconds() const;

    std::string what;
    std::string where;
    std::string result;
    double flops = 0;
    double bytes = 0;
    Reals seconds;  // of each call
  };
  struct Event {
    size_t entry;
    double seconds;
  };

  void Add(const StepReport& report);

  std::vector<Entry> entries_;
  std::unordered_map<const Operation*, size_t> index_;
  std::vector<Event> events_;
  size_t calls_ = 0;
};

}  // namespace pirlift
