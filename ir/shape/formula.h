// Looking inside Dims: their symbols, substitution and evaluation.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "ir/shape/dim.h"

namespace pirlift {

// The size that a and b broadcast to, provided that they do. Shape rules use Constraints::Broadcast, which checks.
Dim BroadcastOf(Dim a, Dim b);

bool IsSymbol(Dim dim);
const std::string& SymbolName(Dim symbol);
// Each symbol of `dims` once, in order of appearance.
Shape SymbolsOf(const Shape& dims);
// Whether `part` is `dim` or a node inside it.
bool Mentions(Dim dim, Dim part);

// The same operation as `dim` on `replace` of each operand, simplified anew. Symbols and constants stay as they are.
Dim MapOperands(Dim dim, const std::function<Dim(Dim)>& replace);
// `dim` with `replace` of each symbol in its place.
Dim Substitute(Dim dim, const std::function<Dim(Dim symbol)>& replace);

using SymbolValues = std::map<std::string, int64_t, std::less<>>;

// Nothing if `dim` has a symbol without a value. Fails on overflow and on division by zero.
std::optional<int64_t> Evaluate(Dim dim, const SymbolValues& values);

}  // namespace pirlift
