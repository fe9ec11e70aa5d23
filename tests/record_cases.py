"""Fills in op cases from real Paddle: python tests/record_cases.py tests/ops/FAMILY.jsonl...

Run it with the Python of the Paddle release that a case names (2.6.2 if it names none). Outputs written "?" are
recorded, and float inputs written without elements get seeded ones. A case with "gradient": true is replaced by one of
its op's gradient op, given a seeded gradient for its first output.
"""

import json
import sys
import zlib
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tools" / "testing"))
from paddle_ops import DTYPES, base, build_program, entries, paddle, parse_tensor

SHORT_NAMES = {name: short for short, name in DTYPES.items()}


def format_tensor(array, lod):
    compact = {"separators": (",", ":")}
    head = SHORT_NAMES[array.dtype.name] + json.dumps(list(array.shape), **compact)
    flat = array.ravel().view(array.real.dtype)
    words = [f"{value:.7g}" if flat.dtype.kind == "f" else str(int(value)) for value in flat]
    return " ".join([head, *("lod" + json.dumps(level, **compact) for level in lod), *words])


def replace(slots, entry, text):
    if isinstance(slots[entry.slot], list):
        slots[entry.slot][entry.position] = text
    else:
        slots[entry.slot] = text


def record_gradient(case, block, feed, random):
    scope = base.core.Scope()
    executor = base.Executor(base.CPUPlace())

    def read(names):
        tensors = [scope.find_var(name).get_tensor() for name in names if scope.find_var(name)]
        texts = [format_tensor(np.array(tensor), tensor.lod()) for tensor in tensors if tensor._is_initialized()]
        return texts[0] if len(texts) == 1 else texts

    for variable in block.vars.values():
        variable.persistable = True
    executor.run(block.program, feed, scope=scope)
    (gradient,), _ = base.core.get_grad_op_desc(block.ops[0].desc, set(), [])
    result = f"out_{next(iter(case['out']))}0"
    seed, _ = parse_tensor(read([result]).split()[0], random)
    scope.var(result + "@GRAD").get_tensor().set(seed, base.CPUPlace())
    # pirlift reads an XShape as X itself.
    inputs = {slot: read(["in_X0"] if slot == "XShape" else gradient.input(slot)) for slot in gradient.input_names()}

    backward = base.Program().global_block()
    backward.desc.append_op().copy_from(gradient)
    for name in gradient.input_arg_names() + gradient.output_arg_names():
        backward.create_var(name=name, persistable=True)
    executor._default_executor.run(backward.program.desc, scope, 0, False, True, [])
    outputs = {slot: read(gradient.output(slot)) for slot in gradient.output_names() if slot.endswith("@GRAD")}
    del case["gradient"]
    case["op"] = gradient.type()
    case["in"], case["out"] = ({slot: text for slot, text in slots.items() if text} for slots in (inputs, outputs))


def record(case, random):
    inputs = {}
    for entry in entries(case, "in"):
        inputs[entry.variable] = parse_tensor(entry.text, random)
        if entry.text.endswith("]"):
            replace(case["in"], entry, format_tensor(*inputs[entry.variable]))
    program = build_program(case, inputs)
    feed = {name: tensor.for_paddle() for name, tensor in inputs.items()}
    if case.get("gradient"):
        record_gradient(case, program.global_block(), feed, random)
        return
    wanted = [entry for entry in entries(case, "out") if entry.text.endswith("?")]
    executor = base.Executor(base.CPUPlace())
    results = executor.run(program, feed, [entry.variable for entry in wanted], return_numpy=False)
    for entry, result in zip(wanted, results):  # noqa: B905 (Paddle 1.8's Python has no `strict`)
        replace(case["out"], entry, entry.text[:-1] + format_tensor(np.array(result), result.lod()))


def main():
    for path in sys.argv[1:]:
        lines = Path(path).read_text().splitlines()
        for number, line in enumerate(lines):
            case = json.loads(line)
            wanted = case.get("gradient") or any(entry.text.endswith("?") for entry in entries(case, "out"))
            if wanted and case.get("paddle", "2.6.2") == paddle.__version__:
                try:
                    record(case, np.random.RandomState(zlib.crc32(line.encode())))
                    lines[number] = json.dumps(case)
                except Exception as error:  # Paddle raises many kinds, and the other cases can go on.
                    print(f"{path}:{number + 1}: {' '.join(str(error).split())[-300:]}")
        Path(path).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
