"""Times every op type beside Paddle 2.6.2's kernel, on one thread, and lists them worst first.

Run it with Paddle's Python. Each op is a case of tests/ops with its inputs tiled to a large size; weights are inputs
too. Paddle's time is its executor's on tensors that are already in place, and pirlift's is a whole call's.
"""

import argparse
import json
import math
import os
import re
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tools" / "testing"))
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
import numpy as np  # noqa: E402
from paddle_ops import Tensor, base, build_program, entries, paddle, parse_tensor  # noqa: E402

Case = dict[str, Any]
Inputs = dict[str, Tensor]

ELEMENTS = 200_000
SECONDS_TIMED = 0.005
SECONDS_ALLOWED = 1
BYTES_ALLOWED = 6 << 30
CASES_TRIED = 2


def tiled(tensor: Tensor, repeats: list[int]) -> Tensor:
    lod = [[0, *np.cumsum(np.tile(np.diff(level), repeats[0])).tolist()] for level in tensor.lod]
    return Tensor(np.tile(tensor.array, repeats), lod)


def grow(inputs: Inputs, grows: Callable[[str, int], bool]) -> Inputs:
    """Tiles the chosen axes, all by the factor that takes the largest input to about ELEMENTS."""
    chosen = {name: [grows(name, axis) for axis in range(array.ndim)] for name, (array, _) in inputs.items()}
    factors = [(ELEMENTS / inputs[name].array.size) ** (1 / sum(axes)) for name, axes in chosen.items() if any(axes)]
    if not factors:
        return {}
    factor = round(min(factors))
    return {name: tiled(inputs[name], [factor if axis else 1 for axis in axes]) for name, axes in chosen.items()}


def enlargements(inputs: Inputs) -> Iterator[Inputs]:
    """Ways to make the inputs large. Few ops accept all of them."""
    shapes = {name: array.shape for name, (array, _) in inputs.items()}
    first = next((name for name, shape in shapes.items() if shape), "")
    if not first:
        return
    yield grow(inputs, lambda name, axis: shapes[name][axis] > 1 and not ("Filter" in name and axis > 1))
    yield grow(inputs, lambda name, axis: axis == 0 and "Filter" not in name and shapes[name][0] == shapes[first][0])
    yield grow(inputs, lambda name, axis: axis == 0 and name == first)
    yield grow(inputs, lambda name, axis: axis == 0 and (bool(inputs[name].lod) or len(shapes[name]) > 2))


def time_paddle(program: Any, inputs: Inputs) -> float:
    kept = base.core.ProgramDesc(program.desc)
    for variable in kept.block(0).all_vars():
        variable.set_persistable(True)  # so that no run frees an input or allocates an output
    scope = base.core.Scope()
    for name, (array, lod) in inputs.items():
        tensor = scope.var(name).get_tensor()
        tensor.set(array, base.CPUPlace())
        tensor.set_lod(lod)
    executor = base.Executor(base.CPUPlace())._default_executor
    times: list[float] = []
    while len(times) < 4 or sum(times[1:]) < SECONDS_TIMED:
        start = time.perf_counter()
        executor.run(kept, scope, 0, False, True, [])
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[1:])


def save(case: Case, program: Any, inputs: Inputs, folder: Path) -> None:
    outputs = list(entries(case, "out"))
    fetched = [entry.variable for entry in outputs if not entry.text.endswith("-")] or [outputs[0].variable]
    paddle.static.io.prepend_feed_ops(program, list(inputs))
    paddle.static.io.append_fetch_ops(program, fetched)
    program.desc._set_version()
    (folder / "op.pdmodel").write_bytes(program.desc.serialize_to_string())
    arrays: dict[str, Any] = {name: array for name, (array, _) in inputs.items()}
    for name, (_, lod) in inputs.items():
        arrays.update({f"{name}.lod{level}": np.array(offsets, np.int64) for level, offsets in enumerate(lod)})
    np.savez(folder / "inputs.npz", **arrays)


def race_paddle(case: Case, inputs: Inputs, folder: Path) -> float:
    """Saves the model and gives Paddle's time, from a child process: Paddle may crash or hang on what it is given."""
    answer = folder / "paddle.txt"
    answer.write_text("crashes or runs out of time")
    if (child := os.fork()) == 0:
        try:
            for stream in (sys.stdout, sys.stderr):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            resource.setrlimit(resource.RLIMIT_AS, (BYTES_ALLOWED, BYTES_ALLOWED))
            signal.alarm(SECONDS_ALLOWED)
            program = build_program(case, inputs)
            milliseconds = time_paddle(program, inputs)
            save(case, program, inputs, folder)
            answer.write_text(str(milliseconds))
        except Exception as error:
            answer.write_text(" ".join(re.split(r"Error: ", str(error))[-1].split()))
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    try:
        return float(answer.read_text())
    except ValueError:
        raise RuntimeError(f"Paddle: {answer.read_text()}") from None


def race_pirlift(pirlift: Path, folder: Path) -> float:
    command = [pirlift, "bench", folder / "op.pdmodel", "--inputs", folder / "inputs.npz", "--threads", "1", "--json"]
    try:
        arguments = [*map(str, command), "--seconds", str(SECONDS_TIMED)]
        run = subprocess.run(arguments, capture_output=True, text=True, timeout=5 * SECONDS_ALLOWED)
    except subprocess.TimeoutExpired:
        return math.inf
    if run.returncode != 0:
        raise RuntimeError(" ".join(run.stderr.split()) or f"pirlift: status {run.returncode}")
    return float(json.loads(run.stdout)["median_ms"])


def race(cases: list[Case], pirlift: Path, folder: Path) -> tuple[float, float, str]:
    """pirlift's time, Paddle's and the inputs' shapes, for the first enlarged case that both accept."""
    failure = RuntimeError("no input to enlarge")
    for case in cases[:CASES_TRIED]:
        small = {entry.variable: parse_tensor(entry.text, np.random.RandomState(0)) for entry in entries(case, "in")}
        tried = {""}
        for inputs in enlargements(small):
            shapes = " ".join(f"{array.dtype}{list(array.shape)}".replace(" ", "") for array, _ in inputs.values())
            if shapes in tried:
                continue
            tried.add(shapes)
            try:
                theirs = race_paddle(case, inputs, folder)
                return race_pirlift(pirlift, folder), theirs, shapes
            except RuntimeError as error:
                failure = error
    raise failure


def count_floats(tensor: str) -> int:
    return math.prod(json.loads(tensor.split()[0][3:])) if tensor.startswith("f32") else 0


def read_cases() -> dict[str, list[Case]]:
    """The cases of each op type that have elements and are not refused, those with the most float32 elements first."""
    by_op: dict[str, list[Case]] = {}
    for path in sorted((ROOT / "tests" / "ops").glob("*.jsonl")):
        for case in map(json.loads, path.read_text().splitlines()):
            cases = by_op.setdefault(case["op"], [])
            heads = [entry.text.split()[0] for entry in entries(case, "in")]
            if "error" not in case and not any(re.search(r"\b0\b|bf16", head) for head in heads):
                cases.append(case)
    for cases in by_op.values():
        cases.sort(key=lambda case: -sum(count_floats(entry.text) for entry in entries(case, "in")))
    return by_op


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default=".*", help="a regular expression for whole op names")
    parser.add_argument("--pirlift", type=Path, default=ROOT / "build" / "pirlift")
    options = parser.parse_args()
    known = set(base.core.get_all_op_names())
    timed, untimed = [], []
    with tempfile.TemporaryDirectory() as folder:
        for op, cases in sorted(read_cases().items()):
            if not re.fullmatch(options.only, op):
                continue
            try:
                if op not in known:
                    raise RuntimeError(f"not in Paddle {paddle.__version__}")
                ours, theirs, shapes = race(cases, options.pirlift, Path(folder))
                timed.append((ours / theirs, op, ours, theirs, shapes))
            except RuntimeError as error:
                untimed.append(f"{op:40} {str(error)[:150]}")

    print(f"{'op':40} {'ratio':>7} {'pirlift ms':>10} {'Paddle ms':>10}  inputs")
    for ratio, op, ours, theirs, shapes in sorted(timed, reverse=True):
        print(f"{op:40} {ratio:7.2f} {ours:10.3f} {theirs:10.3f}  {shapes[:80]}")
    print(f"\nNot timed ({len(untimed)}):", *untimed, sep="\n")
    if ratios := [row[0] for row in timed]:
        print(f"\n{len(ratios)} op types timed, {sum(ratio <= 1 for ratio in ratios)} at least as fast as Paddle.")
        print(f"Geometric mean of pirlift's time over Paddle's: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
