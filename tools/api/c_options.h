// The C API's lists of "name=value". Each of these fails on a name that is not its own.
#pragma once

#include "pirlift/options.h"

namespace pirlift {

ReadOptions ParseReadOptions(const char* const* list);
InspectOptions ParseInspectOptions(const char* const* list);
Edits ParseEdits(const char* const* list);
WriteOptions ParseWriteOptions(const char* const* list);
PredictorOptions ParsePredictorOptions(const char* const* list);

}  // namespace pirlift
