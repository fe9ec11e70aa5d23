"""Runs a model on every .npz file in a folder, on a Dask cluster, and writes each one's outputs to another folder.

The workers must see both folders. They need pirlift, but not the model's files: the model is sent to each of them once.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from distributed import Client, as_completed

import pirlift


def score(model: pirlift.Model, source: Path, target: Path) -> None:
    with np.load(source) as inputs:
        outputs = model(**inputs)
    # A worker that dies half way leaves nothing that a second run would take for done.
    partial = target.with_suffix(".partial")
    with partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **outputs)
    partial.replace(target)


def score_folder(client: Client, model: pirlift.Model, inputs: Path, outputs: Path) -> int:
    """Skips the files that have outputs already. Returns how many failed."""
    outputs.mkdir(parents=True, exist_ok=True)
    pending = [source for source in sorted(inputs.glob("*.npz")) if not (outputs / source.name).exists()]
    # Dask runs a task on each core, so each task gets one thread.
    shared = client.scatter(model.to(threads=1), broadcast=True, hash=False)
    sources = {client.submit(score, shared, source, outputs / source.name, pure=False): source for source in pending}
    failures = 0
    for future in as_completed(sources):
        if error := future.exception():
            print(f"{sources[future]}: {error}", file=sys.stderr)
            failures += 1
    print(f"Scored {len(pending) - failures} of {len(pending)} files.")
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("inputs", type=Path, help="a folder of .npz files, each with the model's inputs by name")
    parser.add_argument("outputs", type=Path, help="the folder to write to")
    parser.add_argument("--scheduler", help="such as tcp://HOST:8786; without it, a local cluster is started")
    args = parser.parse_args()
    if not args.inputs.is_dir():
        parser.error(f"{args.inputs} is not a folder")
    model = pirlift.load(args.model)
    with Client(args.scheduler) if args.scheduler else Client(dashboard_address=None) as client:
        return 1 if score_folder(client, model, args.inputs.resolve(), args.outputs.resolve()) else 0


if __name__ == "__main__":
    sys.exit(main())
