import multiprocessing
import pickle
import threading
import time

import numpy as np
import pytest

import pirlift
from pirlift.testing import LegacyModel

GRID = np.arange(24, dtype=np.float32).reshape(4, 6) - 10
ENDLESS = """pirlift 1
%go = data(name="go") : bool[1]
%x = data(name="x") : f32[1]
[%y] = while(cond=%go, inputs=[%x]) { |%0 : f32[1]|
  %1 = sin(x=%0)
  cf.yield(x=[%go, %1])
}
fetch(x=%y, name="y")"""


def one_op(op, dtype="float32", shape=(-1, -1), **attributes):
    return LegacyModel().input("x", dtype, shape).op(op, {"X": "x"}, {"Out": "y"}, **attributes).output("y").build()


class OnlyDLPack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **kwargs):
        return self.array.__dlpack__(**kwargs)


LAYOUTS = {
    "row-major": GRID,
    "transposed": GRID.T,
    "reversed": GRID[::-1, ::-2],
    "broadcast": np.broadcast_to(GRID[3], (3, 6)),
    "empty": GRID[:0],
    "big-endian": GRID.astype(">f4"),
    "float64": GRID.astype(np.float64),
    "unaligned": np.frombuffer(b"\0" + GRID.tobytes(), np.float32, offset=1).reshape(4, 6),
    "field of records": np.rec.fromarrays([GRID, GRID.astype(np.int8)])["f0"],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_reads_any_layout(layout):
    x = LAYOUTS[layout]
    y = one_op("relu")(x=x)["y"]
    assert y.dtype == np.float32
    np.testing.assert_array_equal(y, np.maximum(x, 0))


@pytest.mark.parametrize("wrap", [OnlyDLPack, memoryview, np.ndarray.tolist])
def test_reads_dlpack_buffers_and_lists(wrap):
    np.testing.assert_array_equal(one_op("relu")(wrap(GRID[:, 1:]))["y"], np.maximum(GRID[:, 1:], 0))


@pytest.mark.parametrize(
    "dtype", ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float64", "complex64", "complex128"]
)
def test_keeps_each_element_type(dtype):
    x = np.abs(GRID).astype(dtype)
    np.testing.assert_array_equal(one_op("transpose2", dtype, axis=[1, 0])(x)["y"], x.T, strict=True)


def test_takes_uint16_for_bfloat16_only_where_the_model_does():
    bits = (GRID.view(np.uint32) >> 16).astype(np.uint16)
    np.testing.assert_array_equal(one_op("cast", "bfloat16", in_dtype=22, out_dtype=5)(bits)["y"], GRID)
    with pytest.raises(pirlift.InvalidError, match="must be float32"):
        one_op("relu")(bits)


def test_an_output_shares_nothing_with_inputs_weights_or_later_calls():
    legacy = LegacyModel().input("x", "float32", [-1, 6]).weight("w", GRID)
    model = legacy.op("reshape2", {"X": "x"}, {"Out": "y"}, shape=[-1]).output("y").output("w").build()
    x = GRID.copy()
    for output in model(x).values():
        output[...] = 7
    np.testing.assert_array_equal(x, GRID)
    np.testing.assert_array_equal(model(x)["w"], GRID)


def test_an_op_that_works_in_place_leaves_the_input_alone():
    legacy = LegacyModel().input("x", "float32", [4, 6])
    selection = {"axes": [0], "starts": [0], "ends": [1], "steps": [1]}
    legacy.op("set_value", {"Input": "x"}, {"Out": "y"}, **selection, shape=[1], values=[5.0], dtype=5)
    x = GRID.copy()
    assert legacy.output("y").build()(x)["y"][0, 0] == 5
    np.testing.assert_array_equal(x, GRID)


def test_passes_lod_in_and_out():
    legacy = LegacyModel().input("x", "float32", [-1, 6], lod_levels=1)
    legacy.op("sequence_pool", {"X": "x"}, {"Out": "sums"}, pooltype="SUM").op("relu", {"X": "x"}, {"Out": "y"})
    outputs = legacy.output("y").output("sums").build()(GRID, **{"x.lod0": np.array([0, 1, 4])})
    assert list(outputs) == ["y", "y.lod0", "sums"]
    assert outputs["y.lod0"].tolist() == [0, 1, 4]
    np.testing.assert_array_equal(outputs["sums"], [GRID[0], GRID[1:].sum(axis=0)])


@pytest.mark.parametrize(
    ("arrays", "named", "words"),
    [
        ((), {}, "is not given"),
        ((), {"xx": GRID}, 'no input "xx"'),
        ((GRID, GRID), {}, "2 arrays are given"),
        ((GRID,), {"x": GRID}, "given twice"),
        ((GRID[0],), {}, "must have rank 2"),
        ((GRID.astype(np.int64),), {}, "must be float32"),
        (("text",), {}, "array of numbers"),
        ((None,), {}, "array of numbers"),
        ((GRID,), {"x.lod0": [0, 9]}, "must rise from 0 to 4"),
        ((GRID,), {"x.lod0": [0.5, 4]}, "integer offsets"),
    ],
)
def test_names_what_is_wrong_with_the_inputs(arrays, named, words):
    with pytest.raises(pirlift.InvalidError, match=words):
        one_op("relu")(*arrays, **named)


def test_translates_again_for_sizes_that_break_a_guessed_rank():
    legacy = LegacyModel().input("a", "float64", [-1, -1, -1]).input("b", "float64", [-1, -1])
    legacy.op("solve", {"X": "a", "Y": "b"}, {"Out": "x"}).output("x")
    model = pirlift.from_bytes(*legacy.build().to_bytes("legacy"))
    a = np.stack([np.eye(3) * 2, np.eye(3) * 4])
    for _ in range(2):
        np.testing.assert_allclose(model(a, np.ones((2, 3)))["x"], [[0.5] * 3, [0.25] * 3])
        np.testing.assert_allclose(model(a, np.ones((3, 1)))["x"], np.linalg.solve(a, np.ones((3, 1))))


def test_stops_at_a_limit_and_lets_other_threads_run_meanwhile():
    model = pirlift.from_bytes(ENDLESS).to(timeout=0.3)
    ticks = []
    done = threading.Event()

    def tick():
        while not done.wait(0.005):
            ticks.append(time.monotonic())

    ticker = threading.Thread(target=tick)
    ticker.start()
    start = time.monotonic()
    try:
        with pytest.raises(pirlift.LimitError):
            model(go=[True], x=[1.0])
    finally:
        done.set()
        ticker.join()
    assert any(start + 0.02 < moment < start + 0.28 for moment in ticks)
    with pytest.raises(pirlift.LimitError):
        one_op("relu").to(max_memory=1 << 20)(np.zeros((1024, 1024), np.float32))


def test_a_pickle_holds_the_weights_and_the_settings(stripes):
    model = pickle.loads(pickle.dumps(pirlift.load(stripes / "legacy").to("reference")))
    assert repr(model).endswith("on reference>")
    assert pirlift.verify(model, inputs=np.load(stripes / "inputs.npz"), expected=np.load(stripes / "expected.npz"))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_uses_a_model_whose_threads_had_started():
    model = one_op("relu").to(threads=2)
    x = np.tile(GRID, (200, 200))

    def check():
        np.testing.assert_array_equal(model(x)["y"], np.maximum(x, 0))

    check()
    child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
