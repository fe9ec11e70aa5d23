// The flags that several commands have, and what they ask for.
#pragma once

#include <string>
#include <vector>

#include "kernels/executor/compiled_model.h"
#include "tools/cli/command.h"
#include "translator/load.h"

namespace pirlift {

struct ModelFlags {
  std::vector<Flag> Flags();
  LoadOptions Options(LoadOptions::Weights weights = LoadOptions::Weights::kRequired) const;
  Program Load(LoadOptions::Weights weights = LoadOptions::Weights::kRequired) const;

  std::string model;
  std::string params;
  std::vector<std::string> shapes;
};

struct DeviceFlags {
  std::vector<Flag> Flags();

  CompileOptions options;
};

struct InputFlags {
  std::vector<Flag> Flags();
  bool given() const { return !archive.empty() || !files.empty(); }
  // Seeded ones if no file is named.
  NamedTensors Read(const Program& program) const;
  Strings Paths() const;

  std::string archive;
  std::vector<std::string> files;
};

}  // namespace pirlift
