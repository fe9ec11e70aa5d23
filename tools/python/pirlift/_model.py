"""Loading a model, and all that can be done with one."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from numpy.typing import NDArray

from pirlift import _core
from pirlift.errors import InvalidError

StrPath = str | os.PathLike[str]
Shape = Sequence[int | str]
# By input name, or just one for a model with one input. A word in place of a number leaves that size free.
Shapes = Mapping[str, Shape] | Shape | None
Weights = Literal["required", "if_present", "none"]
Choice = TypeVar("Choice")


class Port(NamedTuple):
    """An input or an output. A size that is not fixed is a Python expression over symbols, such as "(H+1)//2"."""

    name: str
    dtype: str
    shape: tuple[int | str, ...]
    lod_levels: int


class Placement(NamedTuple):
    """Where a model runs, and within what limits."""

    device: str = "cpu"
    threads: int = 0
    no_fallback: bool = False
    max_memory: int = 0
    timeout: float = 0
    precision: str = "f32"


def spelled_shapes(shapes: Shapes) -> list[str]:
    if shapes is None:
        return []
    named = shapes if isinstance(shapes, Mapping) else {"": shapes}
    return [f"{name}={shape if isinstance(shape, str) else ','.join(map(str, shape))}" for name, shape in named.items()]


def edits_of(
    inputs: Sequence[str], outputs: Sequence[str], shapes: Shapes, simplify: bool, rename: Mapping[str, str] | None
) -> _core.Edits:
    cuts = ([names] if isinstance(names, str) else list(names) for names in (inputs, outputs))
    return _core.Edits(next(cuts), next(cuts), spelled_shapes(shapes), simplify, dict(rename or {}))


def choose(choices: Mapping[str, Choice], name: str) -> Choice:
    if name not in choices:
        raise InvalidError(f"expected one of {', '.join(choices)}, not {name!r}")
    return choices[name]


class Model:
    """A translated program with its weights, from `load` or `from_bytes`.

    It never changes. Threads may share it, a forked child may go on using it, and a pickle of it holds the weights.
    """

    def __init__(self, core: _core.Model, placement: Placement) -> None:
        self._core = core
        self._placement = placement
        self._predictor: _core.Predictor | None = None

    def __call__(self, /, *arrays: Any, **named: Any) -> dict[str, NDArray[Any]]:
        """Runs it, with the GIL released. Returns new arrays by output name, in the model's order.

        Inputs are given by position or by name. LoD level k of NAME is the array "NAME.lod<k>", in both directions.
        """
        return (self._predictor or self._compiled()).run(arrays, named)

    def _compiled(self) -> _core.Predictor:
        if self._predictor is None:
            self._predictor = self._core.compile(_core.PredictorOptions(*self._placement))
        return self._predictor

    @property
    def inputs(self) -> list[Port]:
        return [Port(*port) for port in self._core.inputs()]

    @property
    def outputs(self) -> list[Port]:
        return [Port(*port) for port in self._core.outputs()]

    def to(
        self,
        device: str = "cpu",
        *,
        threads: int = 0,
        no_fallback: bool = False,
        max_memory: int = 0,
        timeout: float = 0,
        precision: Literal["f32", "tf32"] = "f32",
    ) -> "Model":
        """The same model, ready to run with these settings, or BlockedError if it cannot.

        `device` is "cpu", "reference", "xpu" or "xpu:N". `threads` is all cores by default. A call raises LimitError
        rather than hold more than `max_memory` bytes in tensors, or take more than `timeout` seconds. "tf32" lets a
        GPU round the operands of products to 11 bits.
        """
        model = Model(self._core, Placement(device, threads, no_fallback, max_memory, timeout, precision))
        model._compiled()
        return model

    def inspect(self, *, ops: bool = False) -> dict[str, Any]:
        """What `pirlift inspect --json` prints, for this model's device. `ops` lists every op with its shapes."""
        report: dict[str, Any] = json.loads(self._core.inspect(ops, self._placement.device))
        return report

    def edit(
        self,
        *,
        inputs: Sequence[str] = (),
        outputs: Sequence[str] = (),
        shapes: Shapes = None,
        simplify: bool = False,
        rename: Mapping[str, str] | None = None,
    ) -> "Model":
        """A copy that is cut at the named tensors, given those input shapes, simplified and renamed, in that order."""
        return Model(self._core.edit(edits_of(inputs, outputs, shapes, simplify, rename)), self._placement)

    def save(
        self, path: StrPath, *, paddle: str = "", force: bool = False, no_weights: bool = False, verify: bool = False
    ) -> None:
        """Writes the format that the extension names: .json (PIR), .pdmodel (legacy), .pir (text) or .dot.

        `paddle` is the oldest release that must load it. `verify` keeps the files only if they compute the same.
        """
        self._core.save(path, _core.WriteOptions(paddle, force, no_weights, verify))

    def to_bytes(self, format: Literal["pir", "legacy", "text", "dot"], *, paddle: str = "") -> tuple[bytes, bytes]:
        """The program and the weights that `save` would write."""
        return self._core.to_bytes(choose(_core.Format.__members__, format), paddle)

    def __str__(self) -> str:
        """The text IR."""
        return self._core.to_text()

    def __repr__(self) -> str:
        inputs, outputs = (
            ", ".join(f"{port.name}: {port.dtype}[{', '.join(map(str, port.shape))}]" for port in ports)
            for ports in (self.inputs, self.outputs)
        )
        return f"<pirlift.Model ({inputs}) -> ({outputs}) on {self._placement.device}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Only the text IR holds every program.
        return _unpickle, (*self.to_bytes("text"), self._placement)


def _unpickle(program: bytes, weights: bytes, placement: Placement) -> Model:
    return Model(from_bytes(program, weights or None)._core, placement)


def load(path: StrPath, *, params: StrPath = "", shapes: Shapes = None, weights: Weights = "required") -> Model:
    """Reads a model file of any format, a prefix, or a folder that holds one model.

    `params` names the weights, if they are not beside it. The model runs on the CPU, unless `Model.to` says otherwise.
    """
    policy = choose(_core.WeightsPolicy.__members__, weights)
    options = _core.ReadOptions(os.fspath(params), spelled_shapes(shapes), policy)
    return Model(_core.Model.load(path, options), Placement())


def from_bytes(program: bytes | str, weights: bytes | None = None, *, shapes: Shapes = None) -> Model:
    """Reads a model from the contents of its files. Without weights, it can be inspected and converted."""
    policy = _core.WeightsPolicy.if_present if weights is None else _core.WeightsPolicy.required
    options = _core.ReadOptions("", spelled_shapes(shapes), policy)
    encoded = program.encode() if isinstance(program, str) else bytes(program)
    return Model(_core.Model.from_bytes(encoded, bytes(weights or b""), options), Placement())
