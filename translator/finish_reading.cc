#include "translator/finish_reading.h"

#include "ir/core/builder.h"
#include "ir/passes/dead_code.h"
#include "ir/shape/inference.h"

namespace pirlift {

void FinishReading(Program& program, const Program::Weights& weights) {
  // With nothing fetched, as in a checkpoint, any value may yet be cut out by name.
  if (!program.outputs().empty()) RemoveDeadCode(program);
  // Weights that no op reads stay, so that the weights file can stay as it is.
  for (const auto& [name, tensor] : weights) {
    if (program.weights().emplace(name, tensor).second) Builder(program).Parameter(name, Type::Of(tensor));
  }
  ResolveTypes(program);
}

}  // namespace pirlift
