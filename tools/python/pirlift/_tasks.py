"""The commands `convert`, `inspect` and `verify`, as functions."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pirlift import _core
from pirlift._model import Model, Shapes, StrPath, edits_of, load


def convert(
    source: StrPath,
    target: StrPath,
    *,
    params: StrPath = "",
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    shapes: Shapes = None,
    simplify: bool = False,
    rename: Mapping[str, str] | None = None,
    paddle: str = "",
    force: bool = False,
    no_weights: bool = False,
    verify: bool = False,
) -> None:
    """`load`, `Model.edit` and `Model.save` in one. The extension of `target` names the format."""
    edits = edits_of(inputs, outputs, shapes, simplify, rename)
    write = _core.WriteOptions(paddle, force, no_weights, verify)
    _core.convert(source, target, _core.ConvertOptions(os.fspath(params), edits, write))


def inspect(path: StrPath, *, shapes: Shapes = None, ops: bool = False) -> dict[str, Any]:
    """What `pirlift inspect --json` prints: inputs, outputs, constraints, costs and blockers. It needs no weights."""
    return load(path, shapes=shapes, weights="if_present").inspect(ops=ops)


@dataclass(frozen=True)
class Verdict:
    """True if the two sides agree. `text` gives each output's error and the first op that differs, as does `report`."""

    agrees: bool
    text: str
    report: dict[str, Any]

    def __bool__(self) -> bool:
        return self.agrees

    def __str__(self) -> str:
        return self.text


def as_model(model: Model | StrPath) -> Model:
    return model if isinstance(model, Model) else load(model)


def verify_options(
    model: Model,
    other: Model | None,
    expected: Mapping[str, Any] | None,
    inputs: Mapping[str, Any] | None,
    sizes: int,
    rtol: float | None,
    atol: float,
) -> _core.VerifyOptions:
    return _core.VerifyOptions(
        model._core,
        None if other is None else other._core,
        None if expected is None else dict(expected),
        None if inputs is None else dict(inputs),
        sizes,
        -1 if rtol is None else rtol,
        atol,
        _core.PredictorOptions(*model._placement),
    )


def verify(
    model: Model | StrPath,
    other: Model | StrPath | None = None,
    *,
    expected: Mapping[str, Any] | None = None,
    inputs: Mapping[str, Any] | None = None,
    sizes: int = 3,
    rtol: float | None = None,
    atol: float = 1e-6,
) -> Verdict:
    """Compares a model with `other`, or with `expected` outputs, or else its device with the reference device.

    Without `inputs` it uses seeded ones of `sizes` different sizes. `rtol` is 1e-3, or 3e-2 for 16-bit floats.
    """
    model = as_model(model)
    options = verify_options(model, None if other is None else as_model(other), expected, inputs, sizes, rtol, atol)
    agrees, text, report = _core.verify(model._core, options)
    return Verdict(agrees, text, json.loads(report))
