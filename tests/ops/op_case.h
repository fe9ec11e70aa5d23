// The op cases of tests/ops/*.jsonl; docs/adding-an-op.md describes the format.
#pragma once

#include <string>
#include <vector>

#include "kernels/executor/interpreter.h"
#include "tools/testing/legacy_builder.h"

namespace pirlift::testing {

struct OpCase {
  std::string name;  // <family>_<op>_<line>
  std::string op;
  LegacyBuilder program;
  NamedTensors inputs;
  NamedTensors expected;
  Strings shape_only;  // outputs given without elements, since they are random
  std::string error;   // part of the message, if it must be refused
  double tolerance;
};

const std::vector<OpCase>& OpCases();

// That `device` gives the outputs, or the error.
void ExpectCaseHolds(const OpCase& test, const std::string& device);

}  // namespace pirlift::testing
