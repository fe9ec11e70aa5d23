// Rewrites a program into ops that a release of Paddle has, and with the meaning that they have there.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/core/program.h"
#include "translator/targets/release.h"

namespace pirlift {

// A program in the terms of one release, and what a writer makes of it.
struct LegalProgram {
  void Block(const Operation& op, std::string_view reason) { blockers.push_back(Text(op.Describe(), ": ", reason)); }

  Program program;
  Release release;
  std::vector<std::string> blockers;
};

// In the result, every output and every weight update has a value of its own, no weight has an output's name, and an
// op that Paddle runs in place overwrites nothing that is still needed.
LegalProgram Legalize(const Program& source, Release release);

}  // namespace pirlift
