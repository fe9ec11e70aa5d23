"""Fuzzes each reader in turn, and keeps one input for each place that fails. Called by `./dev fuzz`.

libFuzzer stops at its first failure and spreads thinly over a large corpus, so it is run in short rounds, each from
a few seeds.
"""

import argparse
import os
import random
import re
import resource
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

READERS = ["legacy", "json", "text", "weights", "arrays"]
LARGEST_SEED = 32768
SEEDS_IN_A_ROUND = 24
RUNS_IN_A_ROUND = 4000


def small_files(folder, *patterns):
    return sorted(p for pattern in patterns for p in folder.rglob(pattern) if p.stat().st_size <= LARGEST_SEED)


def place_seed(reader, source, target, pirlift):
    """Programs are converted to the reader's format, and most archives are opened, as their CRC stops mutations."""
    extension = {"json": ".json", "text": ".pir"}.get(reader, source.suffix)
    if extension != source.suffix:
        command = [pirlift, "convert", source, "--no-weights", "-o", target.with_suffix(extension)]
        subprocess.run(command, check=False, capture_output=True)
    elif reader == "arrays" and random.random() < 0.7:
        with zipfile.ZipFile(source) as archive:
            target.write_bytes(b"".join(archive.read(name) for name in archive.namelist()[:1]))
    else:
        shutil.copyfile(source, target)


def seeds_of(reader, folder):
    patterns = {"legacy": ["*.pdmodel", "__model__"], "weights": ["*.pdiparams", "*.[wb]_0"], "arrays": ["*.npz"]}
    return small_files(folder, *patterns.get(reader, ["*.pdmodel", "model.json", "*.pir"]))


def place_of_failure(log):
    kind = re.search(r"runtime error: [a-z -]*|ERROR: \w+: [\w-]+( signal)?", log)
    frame = re.search(r"#\d+ .* \S*/((?:ir|translator|kernels)/\S+?:\d+)", log.partition(kind[0] if kind else "#0")[2])
    return f"{frame[1] if frame else 'unknown'} {kind[0] if kind else ''}".strip()


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fuzz(reader, args):
    """Returns the places that failed."""
    sources = [seed for seed in seeds_of(reader, args.seeds) if re.search(args.only, str(seed))]
    if not sources:
        sys.exit(f"{args.seeds} has no seed for {reader}")
    corpus, failure, findings = (args.build / name for name in ("corpus", "failure", "findings"))
    findings.mkdir(exist_ok=True)
    environment = {
        **os.environ,
        "PIRLIFT_READER": reader,
        "ASAN_OPTIONS": "malloc_context_size=2:quarantine_size_mb=16",
        "UBSAN_OPTIONS": "print_stacktrace=1",
    }
    flags = [f"-runs={RUNS_IN_A_ROUND}", "-max_total_time=30", "-timeout=20", "-malloc_limit_mb=512"]
    flags += [f"-max_len={2 * LARGEST_SEED}", f"-exact_artifact_path={failure}", "-print_final_stats=1"]
    places, runs, seconds, waiting = set(), 0, 0.0, []
    while seconds < 60 * args.minutes:
        shutil.rmtree(corpus, ignore_errors=True)
        corpus.mkdir()
        waiting = waiting or random.sample(sources, len(sources))
        for index, source in enumerate(waiting[-SEEDS_IN_A_ROUND:]):
            place_seed(reader, source, corpus / str(index), args.pirlift)
        del waiting[-SEEDS_IN_A_ROUND:]
        before = processor_seconds()
        command = [args.build / "fuzzer", *flags, corpus]
        done = subprocess.run(command, check=False, env=environment, capture_output=True, text=True, errors="replace")
        seconds += processor_seconds() - before
        runs += sum(map(int, re.findall(r"number_of_executed_units: (\d+)", done.stderr)))
        if done.returncode != 0 and (place := place_of_failure(done.stderr)) not in places:
            places.add(place)
            kept = findings / re.sub(r"\W+", "-", f"{reader} {place}")
            kept.with_suffix(".log").write_text(done.stderr)
            if failure.exists():
                failure.rename(kept)
            print(f"{place}: {kept}", flush=True)
    print(
        f"{reader}: {runs} inputs in {seconds / 60:.1f} minutes of processor time, {len(places)} findings", flush=True
    )
    return places


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the folder of the sanitized build")
    parser.add_argument("--pirlift", type=Path, required=True, help="an ordinary build, to convert seeds")
    parser.add_argument("--seeds", type=Path, required=True, help="a folder with small models, weights and .npz files")
    parser.add_argument("--only", default="", help="a regular expression that a seed's path must match")
    parser.add_argument("--minutes", type=float, default=20, help="of processor time for each reader")
    parser.add_argument("--readers", nargs="+", choices=READERS, default=READERS)
    args = parser.parse_args()
    found = [fuzz(reader, args) for reader in args.readers]
    return 1 if any(found) else 0


if __name__ == "__main__":
    sys.exit(main())
