"""Writes a small legacy Paddle model, with inputs and expected outputs. Needs NumPy and protoc, and no Paddle.

The model tells which way the stripes of a grey image of any size run: horizontally, vertically, or along either
diagonal. It measures how much the image changes in each direction, and picks the one in which it changes least.
"""

import argparse
import json
import struct
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
Message = dict[str, Any]

SCHEMA = Path(__file__).resolve().parent.parent / "proto/framework.proto"
FLOAT32, DENSE_TENSOR, FEED_MINIBATCH, FETCH_LIST = 5, 7, 9, 10
# By the Python type of an attribute: its type's code, and the field that holds it.
ATTRIBUTE_FIELDS = {int: (0, "i"), str: (2, "s"), list: (3, "ints"), bool: (6, "b")}
# One step along each kind of stripe, as (rows, columns).
DIRECTIONS = [(0, 1), (1, 0), (1, 1), (1, -1)]


def as_text(message: Message) -> str:
    """Protobuf's text form; a list is a repeated field."""
    return " ".join(
        f"{name} {{ {as_text(item)} }}" if isinstance(item, dict) else f"{name}: {json.dumps(item)}"
        for name, value in message.items()
        for item in (value if isinstance(value, list) else [value])
    )


def encode(kind: str, message: Message) -> bytes:
    command = ["protoc", f"-I{SCHEMA.parent}", f"--encode=pirlift.wire.{kind}", str(SCHEMA)]
    return subprocess.run(command, input=as_text(message).encode(), stdout=subprocess.PIPE, check=True).stdout


def variable(name: str, shape: tuple[int, ...], persistable: bool = False) -> Message:
    tensor = {"data_type": FLOAT32, "dims": list(shape)}
    kind = {"type": DENSE_TENSOR, "dense_tensor": {"tensor": tensor}}
    return {"name": name, "type": kind, "persistable": persistable}


def op(kind: str, inputs: dict[str, str], outputs: dict[str, str], **attributes: Any) -> Message:
    def slots(names: dict[str, str]) -> list[Message]:
        return [{"parameter": slot, "arguments": name} for slot, name in names.items()]

    attrs = []
    for name, value in attributes.items():
        code, field = ATTRIBUTE_FIELDS[type(value)]
        attrs.append({"name": name, "type": code, field: value})
    return {"type": kind, "inputs": slots(inputs), "outputs": slots(outputs), "attrs": attrs}


def program(weights: dict[str, Array]) -> Message:
    variables = [
        {"name": "feed", "type": {"type": FEED_MINIBATCH}, "persistable": True},
        {"name": "fetch", "type": {"type": FETCH_LIST}, "persistable": True},
        *(variable(name, weight.shape, persistable=True) for name, weight in weights.items()),
        variable("image", (-1, 1, -1, -1)),
        variable("change", (-1, 4, -1, -1)),
        variable("mean_change", (-1, 4, 1, 1)),
        variable("score", (-1, 4)),
        variable("direction", (-1, 4)),
    ]
    ops = [
        op("feed", {"X": "feed"}, {"Out": "image"}, col=0),
        op("conv2d", {"Input": "image", "Filter": "steps"}, {"Output": "change"}, strides=[2, 2]),
        op("relu", {"X": "change"}, {"Out": "change"}),
        op("pool2d", {"X": "change"}, {"Out": "mean_change"}, pooling_type="avg", ksize=[1, 1], global_pooling=True),
        op("mul", {"X": "mean_change", "Y": "votes"}, {"Out": "score"}),
        op("softmax", {"X": "score"}, {"Out": "direction"}),
        op("fetch", {"X": "direction"}, {"Out": "fetch"}, col=0),
    ]
    return {"blocks": {"idx": 0, "parent_idx": -1, "vars": variables, "ops": ops}, "version": {"version": 2006002}}


def make_weights() -> dict[str, Array]:
    steps = np.zeros((len(DIRECTIONS), 1, 3, 3), np.float32)
    for channel, (down, right) in enumerate(DIRECTIONS):
        steps[channel, 0, 1, 1] = -1
        steps[channel, 0, 1 + down, 1 + right] = 1
    return {"steps": steps, "votes": np.diag(np.full(len(DIRECTIONS), -10, np.float32))}


def weight_record(weight: Array) -> bytes:
    desc = encode("TensorDesc", {"data_type": FLOAT32, "dims": list(weight.shape)})
    return struct.pack("<IQIi", 0, 0, 0, len(desc)) + desc + weight.tobytes()


def striped_images(height: int, width: int) -> Array:
    """One image for each direction."""
    rows, columns = np.mgrid[:height, :width]
    return np.array([[np.sin(rows * right - columns * down)] for down, right in DIRECTIONS], np.float32)


def predict(images: Array, weights: dict[str, Array]) -> Array:
    """What the model computes, in NumPy."""
    windows = np.lib.stride_tricks.sliding_window_view(images[:, 0], 3, axis=1)
    windows = np.lib.stride_tricks.sliding_window_view(windows, 3, axis=2)[:, ::2, ::2]
    change = np.maximum(np.einsum("nhwij,cij->nchw", windows, weights["steps"][:, 0]), 0)
    odds = np.exp(change.mean(axis=(2, 3)) @ weights["votes"])
    return np.asarray(odds / odds.sum(axis=1, keepdims=True), np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write")
    folder = parser.parse_args().folder
    weights = make_weights()
    images = striped_images(24, 32)

    (folder / "legacy").mkdir(parents=True, exist_ok=True)
    (folder / "legacy/model.pdmodel").write_bytes(encode("ProgramDesc", program(weights)))
    (folder / "legacy/model.pdiparams").write_bytes(b"".join(weight_record(weights[name]) for name in sorted(weights)))
    np.savez(folder / "inputs.npz", image=images)
    np.savez(folder / "expected.npz", direction=predict(images, weights))
    print(f"Wrote legacy/model.pdmodel, legacy/model.pdiparams, inputs.npz and expected.npz in {folder}")


if __name__ == "__main__":
    main()
