// What `inspect` finds out about a model, and the two ways in which it says so.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/core/census.h"
#include "ir/shape/flops.h"
#include "kernels/executor/memory_plan.h"
#include "pirlift/options.h"

namespace pirlift {

struct Report {
  struct Port {
    std::string name;
    Type type;
  };
  struct Blocker {
    std::string what;
    Strings stops;  // formats and devices
  };
  struct Costs {
    std::string assuming;  // "N = 1", if batch sizes were left open
    FlopCount flops;
    MemoryPlan memory;
  };
  struct OpLine {
    const Operation* op;
    int depth;  // in regions
  };

  // `declared` must outlive it.
  Report(const Program& declared, const InspectOptions& options);

  std::string ToText() const;
  std::string ToJson() const;

  std::optional<Program> larger;  // what is reported, if the declared ranks hold only up to some sizes
  std::string format;
  std::string saved_by;  // a Paddle release, or empty if the file does not say
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<std::string> rules;
  std::vector<std::string> other_ranks;  // rules under which the model also runs, with results of other ranks
  Census census;
  std::optional<Costs> costs;  // nothing while sizes other than the batch's are open
  std::vector<Blocker> blockers;
  std::optional<std::vector<std::string>> fallbacks;  // if an accelerator was asked about
  std::optional<std::vector<OpLine>> op_list;
};

// Inputs or outputs, with their dims in the simplest form.
std::vector<Report::Port> PortsOf(const std::vector<Operation*>& ops, const Constraints& constraints);

}  // namespace pirlift
