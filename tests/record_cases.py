"""Fills in op cases from real Paddle: python tests/record_cases.py tests/ops/FAMILY.jsonl...

Run it with the Python of the Paddle release that a case names (2.6.2 if it names none). Outputs written "?" are
recorded, and float inputs written without elements get seeded ones. A case with "gradient": true is replaced by one of
its op's gradient op, given a seeded gradient for its first output.
"""

import json
import os
import sys
import zlib

import numpy as np

os.environ["FLAGS_enable_pir_api"] = "0"
import paddle  # noqa: E402

DTYPES = {
    "bool": "bool", "u8": "uint8", "i8": "int8", "i16": "int16", "i32": "int32", "i64": "int64", "f16": "float16",
    "f32": "float32", "f64": "float64", "c64": "complex64", "c128": "complex128",
}  # fmt: skip
SHORT_NAMES = {name: short for short, name in DTYPES.items()}

if paddle.__version__.startswith("1."):
    from paddle import fluid as base
else:
    from paddle import base

    paddle.enable_static()


def parse_tensor(text, random):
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
    return (values.view("complex128") if dtype.kind == "c" else values).astype(dtype).reshape(shape), lod


def format_tensor(array, lod):
    compact = {"separators": (",", ":")}
    head = SHORT_NAMES[array.dtype.name] + json.dumps(list(array.shape), **compact)
    flat = array.ravel().view(array.real.dtype)
    words = [f"{value:.7g}" if flat.dtype.kind == "f" else str(int(value)) for value in flat]
    return " ".join([head, *("lod" + json.dumps(level, **compact) for level in lod), *words])


def items(slots):
    """Each tensor of each slot, as (slot, index, text, a function that replaces the text)."""
    for slot, value in slots.items():
        holder, keys = (value, range(len(value))) if isinstance(value, list) else (slots, [slot])
        for index, key in enumerate(keys):
            yield slot, index, holder[key], lambda text, holder=holder, key=key: holder.__setitem__(key, text)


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
    program = base.Program()
    block = program.global_block()
    feed, inputs, outputs, fetched = {}, {}, {}, []
    for slot, index, text, replace in items(case.get("in", {})):
        array, lod = parse_tensor(text, random)
        if text.endswith("]"):
            replace(format_tensor(array, lod))
        name = f"in_{slot}{index}"
        variable = block.create_var(name=name, dtype=array.dtype, shape=array.shape, lod_level=len(lod))
        inputs.setdefault(slot, []).append(variable)
        feed[name] = getattr(base.core, "LoDTensor", None)() if lod else array
        if lod:
            feed[name].set(array, base.CPUPlace())
            feed[name].set_lod(lod)
    for slot, index, text, replace in items(case["out"]):
        alias = text.split()[0] if text.startswith("=") else ""
        variable = inputs[alias[1:]][index] if alias else block.create_var(name=f"out_{slot}{index}")
        outputs.setdefault(slot, []).append(variable)
        if text.endswith("?"):
            fetched.append((variable, alias, replace))
    block.append_op(type=case["op"], inputs=inputs, outputs=outputs, attrs=dict(case.get("attrs", {})))
    if case.get("gradient"):
        record_gradient(case, block, feed, random)
        return
    executor = base.Executor(base.CPUPlace())
    results = executor.run(program, feed, [variable for variable, _, _ in fetched], return_numpy=False)
    for (_, alias, replace), result in zip(fetched, results):
        replace(f"{alias} {format_tensor(np.array(result), result.lod())}".strip())


def main():
    for path in sys.argv[1:]:
        with open(path) as file:
            lines = file.read().splitlines()
        for number, line in enumerate(lines):
            case = json.loads(line)
            wanted = case.get("gradient") or any(text.endswith("?") for _, _, text, _ in items(case["out"]))
            if wanted and case.get("paddle", "2.6.2") == paddle.__version__:
                try:
                    record(case, np.random.RandomState(zlib.crc32(line.encode())))
                    lines[number] = json.dumps(case)
                except Exception as error:  # Paddle raises many kinds, and the other cases can go on.
                    print(f"{path}:{number + 1}: {' '.join(str(error).split())[-300:]}")
        with open(path, "w") as file:
            file.write("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
