#pragma once

#include "ir/core/embedded.h"

namespace pirlift {

// The .cl files of this folder.
std::vector<EmbeddedFile> XpuSources();

}  // namespace pirlift
