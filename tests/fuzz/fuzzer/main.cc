// libFuzzer's entry points. PIRLIFT_READER names the reader: legacy, json, text, weights or arrays.
#include <cstdlib>

#include "tests/fuzz/exercise.h"
#include "tests/fuzz/fuzzer/mutations.h"

namespace {

using namespace pirlift::testing;

std::string_view Reader() {
  const char* name = std::getenv("PIRLIFT_READER");
  return name == nullptr ? "" : name;
}

}  // namespace

extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto exercise = Reader() == "weights"  ? ExerciseWeights
                        : Reader() == "arrays" ? ExerciseArrays
                                               : ExerciseProgram;
  exercise({reinterpret_cast<const char*>(data), size});
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned seed) {
  Random random(seed);
  if (Reader() == "weights" || random() % (Reader() == "arrays" ? 2 : 6) == 0)
    return LLVMFuzzerMutate(data, size, capacity);
  const std::string bytes(data, data + size);
  const std::string changed = Reader() == "legacy" ? MutateLegacy(bytes, random) : MutateText(bytes, random);
  return changed.copy(reinterpret_cast<char*>(data), capacity);
}
}
