// Types and literals as both of Paddle's formats hold them.
#pragma once

#include "ir/core/operation.h"

namespace pirlift {

// -1 for each size that is not a constant.
Ints DeclaredSizes(const Type& type);
// An array that is never written has no element type, and a file needs one.
DType DeclaredDType(const Type& type);

// Whether Paddle's kernel uses the op's optional results as scratch space, and so needs even those that nothing reads.
bool WorksInResults(const OpSchema& schema);

// Whether float32 is precise enough for a number that meets elements of this type.
bool IsLowPrecision(DType dtype);
bool IsExactInFloat(const Attribute& number);
// The element type of a tensor that holds `number` for an op whose result is of `dtype`.
DType DTypeOfLiteral(const Attribute& number, DType dtype);

// Whether the list `values` of `op` holds complex numbers, with their parts interleaved.
bool HoldsComplexPairs(const Operation& op, const Attribute& values);

// `value` in `kind`. A blocker if an integer does not fit.
Attribute FitToKind(const Attribute& value, AttrKind kind);

}  // namespace pirlift
