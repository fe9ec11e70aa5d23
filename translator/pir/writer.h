#pragma once

#include <string>

#include "translator/targets/legalize.h"

namespace pirlift {

// The program as PIR JSON, unless `legal` then has blockers.
std::string WritePir(LegalProgram& legal);

}  // namespace pirlift
