#include "tests/ops/op_case.h"
#include "tests/translator/round_trip.h"

namespace pirlift::testing {
namespace {

// Returns whether it has a form in both.
bool ExpectKeptOnRoundTrip(const OpCase& test) {
  Program program = test.program.Translate();
  for (const auto& [extension, release] : {std::pair(".json", Release::kPaddle30), {".pdmodel", Release::kPaddle26}}) {
    if (!WriteBlockers(program, release).empty()) return false;
    program = Reloaded(program, extension);
    const NamedTensors outputs = RunPlainly(program, test.inputs);
    for (auto [name, want] : test.expected) {
      want.set_lod({});
      EXPECT_EQ(outputs.at(name).ToString(), want.ToString()) << extension << ' ' << name;
      EXPECT_TRUE(test.shape_only.Contains(name) || Near(outputs.at(name), want, test.tolerance))
          << extension << ' ' << name;
    }
  }
  return true;
}

TEST(OpCases, KeepTheirResultsThroughPirAndBackToLegacy) {
  int sound = 0;
  int written = 0;
  for (const OpCase& test : OpCases()) {
    if (!test.error.empty()) continue;
    SCOPED_TRACE(test.name);
    ++sound;
    EXPECT_NO_THROW(written += ExpectKeptOnRoundTrip(test) ? 1 : 0);
  }
  EXPECT_GT(written, 0.85 * sound);
}

}  // namespace
}  // namespace pirlift::testing
