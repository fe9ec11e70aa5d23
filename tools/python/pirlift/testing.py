"""A builder for small legacy programs, and assertions on models whose failures show the IR and the first difference."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from pirlift import _core
from pirlift._model import Model, Placement, Shape, StrPath
from pirlift._tasks import as_model, verify_options

# The variable, or variables, in each slot.
Slots = Mapping[str, str | Sequence[str]]

__tracebackhide__ = True  # pytest then points at the test's own line


class LegacyModel:
    """LegacyModel().input("x", "float32", [-1, 4]).op("relu", {"X": "x"}, {"Out": "y"}).output("y")

    `version` is how the saving Paddle stamps itself: major * 1000000 + minor * 1000 + patch.
    """

    def __init__(self, version: int = 2006002) -> None:
        self._core = _core.LegacyModel(version)

    def input(self, name: str, dtype: DTypeLike, shape: Sequence[int], lod_levels: int = 0) -> LegacyModel:
        """A size of -1 becomes a symbol: N, C, H and W for an image, numbered from the second input on."""
        self._core.input(name, dtype if isinstance(dtype, str) else np.dtype(dtype).name, list(shape), lod_levels)
        return self

    def weight(self, name: str, value: ArrayLike) -> LegacyModel:
        self._core.weight(name, value)
        return self

    def op(self, type: str, inputs: Slots, outputs: Slots, /, **attributes: Any) -> LegacyModel:
        plain = {name: np.asarray(value).tolist() for name, value in attributes.items()}
        self._core.op(type, _listed(inputs), _listed(outputs), plain)
        return self

    def output(self, name: str) -> LegacyModel:
        self._core.output(name)
        return self

    def build(self) -> Model:
        """Translates it."""
        return Model(self._core.build(), Placement())


Subject = Model | LegacyModel | StrPath


def _listed(slots: Slots) -> dict[str, list[str]]:
    return {slot: [names] if isinstance(names, str) else list(names) for slot, names in slots.items()}


def _built(subject: Subject) -> Model:
    return subject.build() if isinstance(subject, LegacyModel) else as_model(subject)


def _spelled(value: Any) -> str:
    if isinstance(value, list | tuple):
        items = ",".join(map(_spelled, value))
        return items if value and isinstance(value[0], str) else f"[{items}]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _assert_no(difference: str) -> None:
    if difference:
        raise AssertionError(difference)


def assert_translates_to(model: Subject, op: str, /, **arguments: Any) -> None:
    """Some op has that name and those arguments: variables' names for operands, and values for attributes."""
    spelled = {param: _spelled(value) for param, value in arguments.items()}
    _assert_no(_core.check_translates_to(_built(model)._core, op, spelled))


def assert_infers_shape(model: Subject, name: str, shape: Shape | str) -> None:
    """An output or variable has that shape: ["N", 3, "(H+1)//2", "?"], or "f32[N,3]" to check the element type too."""
    spelled = shape if isinstance(shape, str) else f"[{','.join(map(str, shape))}]"
    _assert_no(_core.check_infers_shape(_built(model)._core, name, spelled))


def assert_matches_text(model: Subject, text: str) -> None:
    """The model has the ops of that text IR. Names of values, layout and inferred types may be left out or differ."""
    _assert_no(_core.check_matches_text(_built(model)._core, text))


def assert_computes_same_as(
    model: Subject,
    other: Subject,
    *,
    inputs: Mapping[str, Any] | None = None,
    sizes: int = 3,
    rtol: float | None = None,
    atol: float = 1e-6,
) -> None:
    """Both give the same outputs, as `pirlift.verify` judges."""
    model = _built(model)
    options = verify_options(model, None, None, inputs, sizes, rtol, atol)
    _assert_no(_core.check_computes_same_as(model._core, _built(other)._core, options))
