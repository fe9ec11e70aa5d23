"""Times whole calls through Python, on a model whose one op does next to nothing whatever the input's size."""

import statistics
import timeit

import numpy as np

import pirlift
from pirlift.testing import LegacyModel

CALLS = 20_000


def first_element() -> pirlift.Model:
    model = LegacyModel().input("x", "float32", [-1])
    return model.op("slice", {"Input": "x"}, {"Out": "y"}, axes=[0], starts=[0], ends=[1]).output("y").build()


if __name__ == "__main__":
    for size in (1, 1 << 24):
        names = {"model": first_element(), "x": np.zeros(size, np.float32)}
        seconds = statistics.median(timeit.repeat("model(x=x)", globals=names, number=CALLS, repeat=9))
        print(f"PythonCall/{size:<10} {seconds / CALLS * 1e6:.2f} us")
