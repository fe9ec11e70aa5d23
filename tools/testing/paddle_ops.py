"""The op cases of tests/ops as programs of real Paddle, from release 1.8 on."""

from __future__ import annotations

import importlib
import json
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

os.environ["FLAGS_enable_pir_api"] = "0"  # noqa: SIM112 (Paddle spells it so)
paddle = importlib.import_module("paddle")
if paddle.__version__.startswith("1."):
    base = importlib.import_module("paddle.fluid")
else:
    base = importlib.import_module("paddle.base")
    paddle.enable_static()

DTYPES = {
    "bool": "bool", "u8": "uint8", "i8": "int8", "i16": "int16", "i32": "int32", "i64": "int64", "f16": "float16",
    "f32": "float32", "f64": "float64", "c64": "complex64", "c128": "complex128",
}  # fmt: skip


class Tensor(NamedTuple):
    array: np.ndarray[Any, Any]
    lod: list[list[int]]

    def for_paddle(self) -> Any:
        if not self.lod:
            return self.array
        tensor = base.core.LoDTensor()
        tensor.set(self.array, base.CPUPlace())
        tensor.set_lod(self.lod)
        return tensor


class Entry(NamedTuple):
    """One tensor of a case's "in" or "out"."""

    slot: str
    position: int
    text: str
    variable: str


def parse_tensor(text: str, random: np.random.RandomState) -> Tensor:
    head, *words = text.split()
    dtype = np.dtype(DTYPES[head[: head.index("[")]])
    shape = json.loads(head[head.index("[") :])
    lod = [json.loads(word[3:]) for word in words if word.startswith("lod")]
    words = [word for word in words if not word.startswith("lod")]
    count = int(np.prod(shape)) * (2 if dtype.kind == "c" else 1)
    if dtype.kind in "fc":
        values = np.array([float(word) for word in words]) if words else random.randint(-200, 201, count) / 100
    else:
        values = np.array([int(word) for word in words] or [0] * count)
    return Tensor((values.view("complex128") if dtype.kind == "c" else values).astype(dtype).reshape(shape), lod)


def entries(case: dict[str, Any], side: str) -> Iterator[Entry]:
    for slot, value in case.get(side, {}).items():
        for position, text in enumerate(value if isinstance(value, list) else [value]):
            owner = f"in_{text.split()[0][1:]}" if text.startswith("=") else f"{side}_{slot}"
            yield Entry(slot, position, text, f"{owner}{position}")


def build_program(case: dict[str, Any], inputs: dict[str, Tensor]) -> Any:
    """The case's one op, on variables shaped as `inputs`."""
    program = base.Program()
    block = program.global_block()
    for name, (array, lod) in inputs.items():
        block.create_var(name=name, dtype=array.dtype, shape=array.shape, lod_level=len(lod))
    slots: dict[str, dict[str, list[str]]] = {"in": {}, "out": {}}
    for side, wiring in slots.items():
        for entry in entries(case, side):
            wiring.setdefault(entry.slot, []).append(entry.variable)
            if not block.has_var(entry.variable):
                block.create_var(name=entry.variable)
    attrs = dict(case.get("attrs", {}))
    if not case["op"].endswith("_grad"):
        ins, outs = ({slot: list(map(block.var, names)) for slot, names in side.items()} for side in slots.values())
        block.append_op(type=case["op"], inputs=ins, outputs=outs, attrs=attrs)
        return program
    # Python knows no gradient op, and its attributes are those of the forward op.
    op = block.desc.append_op()
    forward = case["op"].rpartition("_grad")[0]
    op.set_type(forward)
    for name, value in {**base.core.get_op_extra_attrs(forward), "op_callstack": [""], **attrs}.items():
        op._set_attr(name, value)
    op.check_attrs()
    op.set_type(case["op"])
    for slot, names in slots["in"].items():
        op.set_input(slot, names)
    for slot, names in slots["out"].items():
        op.set_output(slot, names)
    op.infer_var_type(block.desc)
    op.infer_shape(block.desc)
    program._sync_with_cpp()
    return program
