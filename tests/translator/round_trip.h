#pragma once

#include "ir/core/builder.h"
#include "ir/core/parser.h"
#include "kernels/executor/compiled_model.h"
#include "tests/translator/scratch_folder.h"
#include "tools/testing/tensors.h"
#include "translator/encode.h"
#include "translator/load.h"
#include "translator/save.h"

namespace pirlift {

inline NamedTensors RunPlainly(const Program& program, const NamedTensors& inputs, State* state = nullptr) {
  return CompiledModel(program.Clone(), {"reference", 1}).Run(inputs, {.state = state});
}

// `program` after it has been written with that extension and read again.
inline Program Reloaded(const Program& program, const std::string& extension, const SaveOptions& options = {}) {
  const ScratchFolder folder;
  SaveProgram(program, folder / ("m" + extension), options);
  return LoadProgram(folder / ("m" + extension));
}

}  // namespace pirlift
