#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "kernels/executor/compiled_model.h"
#include "translator/files/mapped_file.h"

namespace pirlift {

// Runs a model at whatever sizes it is given. Translating with open sizes may have had to guess a rank, as for `solve`,
// and inputs that break the rules that came of that get a translation of their own. Threads may share it.
class Runner {
 public:
  // `file` is what `program` was translated from, unless shapes were asked for or it has been edited.
  Runner(Program program, std::optional<MappedFile> file, const CompileOptions& options)
      : general_(std::move(program), options), file_(std::move(file)), options_(options) {}

  const Program& program() const { return general_.program(); }
  NamedTensors Run(const NamedTensors& inputs, const RunOptions& options = {}) const;

 private:
  struct Fitted;

  // These return null if there is none.
  std::shared_ptr<const Fitted> LastFitted(const NamedTensors& inputs) const;
  std::shared_ptr<const Fitted> Fit(const NamedTensors& inputs) const;

  const CompiledModel general_;
  const std::optional<MappedFile> file_;
  const CompileOptions options_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Fitted> last_;
};

}  // namespace pirlift
