"""Times one model on inputs whose size changes with every call, beside OpenVINO and ONNX Runtime with dynamic shapes.

    race_sizes.py model.pdmodel 1,3,48,32:640 200 --onnx model.onnx

LOW:HIGH or LOW:HIGH:STEP is a size drawn anew for each call. Each input is run twice in a row: the first time is that
of a new size, and the second that of a repeated one. It needs pirlift and both peers in one environment.
"""

import argparse
import importlib
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

import pirlift

Image = NDArray[np.float32]
Runner = Callable[[Image], object]


def draw_input(pattern: str, random: np.random.Generator) -> Image:
    shape = []
    for size in pattern.split(","):
        low, *rest = map(int, size.split(":"))
        shape.append(random.choice(np.arange(low, rest[0] + 1, *rest[1:])) if rest else low)
    return random.standard_normal(shape, np.float32)


def load_pirlift(args: argparse.Namespace) -> Runner:
    return pirlift.load(args.model).to("cpu", threads=args.threads)


def load_openvino(args: argparse.Namespace) -> Runner:
    core = importlib.import_module("openvino").Core()
    settings = {"INFERENCE_NUM_THREADS": args.threads, "INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
    request = core.compile_model(args.model, "CPU", settings).create_infer_request()
    return lambda image: request.infer([image], share_inputs=True)


def load_onnxruntime(args: argparse.Namespace) -> Runner:
    onnxruntime = importlib.import_module("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = args.threads
    session = onnxruntime.InferenceSession(args.onnx, options)
    return lambda image: session.run(None, {session.get_inputs()[0].name: image})


def milliseconds(run: Runner, image: Image) -> float:
    start = time.perf_counter()
    run(image)
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("pattern")
    parser.add_argument("calls", type=int)
    parser.add_argument("--onnx", required=True, help="the model as paddle2onnx converts it")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    print(f"{'mean ms':12} {'new size':>9} {'repeated':>9}")
    for name, load in (("pirlift", load_pirlift), ("openvino", load_openvino), ("onnxruntime", load_onnxruntime)):
        run, random = load(args), np.random.default_rng(0)
        run(draw_input(args.pattern, random))
        images = (draw_input(args.pattern, random) for _ in range(args.calls))
        new, repeated = np.mean([(milliseconds(run, image), milliseconds(run, image)) for image in images], axis=0)
        print(f"{name:12} {new:9.2f} {repeated:9.2f}", flush=True)


if __name__ == "__main__":
    main()
