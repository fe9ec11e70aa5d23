"""Converts, inspects and runs PaddlePaddle models, and needs no Paddle.

`pirlift.inference` stands in for `paddle.inference`, and `pirlift.testing` has assertions for tests.
"""

from pirlift import _core
from pirlift._model import Model, Port, from_bytes, load
from pirlift._tasks import Verdict, convert, inspect, verify
from pirlift.errors import BlockedError, Error, InvalidError, LimitError

__version__: str = _core.version
__all__ = [
    "BlockedError",
    "Error",
    "InvalidError",
    "LimitError",
    "Model",
    "Port",
    "Verdict",
    "convert",
    "from_bytes",
    "inspect",
    "load",
    "verify",
]
