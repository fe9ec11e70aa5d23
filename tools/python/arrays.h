// Between Python's arrays and pirlift::Array, sharing the elements. All of it needs the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <vector>

#include "pirlift/types.h"

namespace pirlift::python {

// Raises the exception of pirlift.errors that goes with a status, unless that is OK.
void Raise(const absl::Status& status);

// From anything with DLPack or the buffer protocol, or else through numpy.asarray. NumPy has no bfloat16, so uint16
// stands for it where `wanted` is bfloat16.
Array ToArray(std::string name, nanobind::handle value, ElementType wanted);

// Arrays for `ports`: by position, and by name with LoD level k of NAME under "NAME.lod<k>".
std::vector<Array> ToArrays(const nanobind::tuple& positional, const nanobind::dict& named,
                            const std::vector<Port>& ports);

// NumPy arrays by name, with LoD in the same way.
nanobind::dict ToDict(std::vector<Array> arrays);

}  // namespace pirlift::python
