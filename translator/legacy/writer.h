#pragma once

#include <string>

#include "translator/targets/legalize.h"

namespace pirlift {

// The program as a ProgramDesc for Paddle 2.6, unless `legal` then has blockers.
std::string WriteLegacy(LegalProgram& legal);

}  // namespace pirlift
