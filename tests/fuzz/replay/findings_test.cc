// Each file of tests/fuzz/findings once crashed or hung the reader that its name begins with.
#include <gtest/gtest.h>

#include <filesystem>

#include "tests/fuzz/exercise.h"
#include "translator/files/mapped_file.h"

namespace pirlift::testing {
namespace {

TEST(Findings, EndInAResultOrARefusal) {
  int replayed = 0;
  for (const auto& entry : std::filesystem::directory_iterator("fuzz/findings")) {
    const std::string name = entry.path().filename();
    const auto exercise = name.starts_with("weights")  ? ExerciseWeights
                          : name.starts_with("arrays") ? ExerciseArrays
                                                       : ExerciseProgram;
    EXPECT_NO_THROW(exercise(MappedFile(entry.path()).bytes())) << name;
    ++replayed;
  }
  EXPECT_GT(replayed, 0);
}

}  // namespace
}  // namespace pirlift::testing
