"""The slow way in, for values that pirlift._core cannot read where they are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pirlift.errors import InvalidError


def as_plain_array(name: str, value: Any) -> NDArray[Any]:
    """A list, a number, or an array of another byte order or of unsigned integers, as an array that pirlift takes."""
    try:
        array = np.asarray(value)
    except (TypeError, ValueError) as error:
        raise InvalidError(f'"{name}" is not an array in host memory: {error}') from error
    if array.dtype.kind == "u" and array.itemsize > 1:
        if array.max(initial=0) > np.iinfo(np.int64).max:
            raise InvalidError(f'"{name}" has values that no int64 can hold')
        return array.astype(np.int64)
    if array.dtype.char not in "?bBhilqefdFD":
        raise InvalidError(f'"{name}" must be an array of numbers, not a {type(value).__name__} of {array.dtype}')
    return array.astype(array.dtype.newbyteorder("="), order="C")
