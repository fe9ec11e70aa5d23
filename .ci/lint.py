"""Runs every linter on the given files, or on all that git does not ignore. Called by `./dev lint`."""

import argparse
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# The folders whose headers each layer may include.
MAY_INCLUDE = {
    "ir": {"ir", "proto"},
    "translator": {"translator", "ir", "proto"},
    "kernels": {"kernels", "ir"},
    "tools": {"tools", "translator", "kernels", "ir"},
}
LAYERS = {"proto", "tests", *MAY_INCLUDE}
BUILD = "build/lint"
FORMAT = "clang-format-22"
TIDY = "clang-tidy-22"
CLANG = "clang++-22"
PRECOMPILED = "algorithm chrono complex filesystem functional list map memory random set thread unordered_map variant"
PUBLIC_HEADERS = "tools/api/include"


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def passes(command: list[str], files: list[Path]) -> bool:
    return not files or subprocess.run([*command, *files], check=False).returncode == 0


@functools.cache
def includes_of(file: Path) -> list[Path]:
    """The project's files that `file` includes; a generated header stands for its schema."""
    names = re.findall(r'^\s*#\s*include "([^"]+)"', file.read_text(), re.MULTILINE)
    names = [name.replace(".pb.h", ".proto") for name in names]
    paths = (Path(PUBLIC_HEADERS if name.startswith("pirlift/") else "", name) for name in names)
    return [path for path in paths if path.parts[0] in LAYERS and path.exists()]


def with_includes(file: Path) -> set[Path]:
    found, pending = {file}, [file]
    while pending:
        new = set(includes_of(pending.pop())) - found
        found |= new
        pending += new
    return found


def includes_point_one_way(files: list[Path]) -> bool:
    faults = [
        f"{file}: {file.parts[0]}/ may not include {included}"
        for file in files
        for included in includes_of(file)
        if included.parts[0] not in MAY_INCLUDE.get(file.parts[0], LAYERS)
    ]
    for fault in faults:
        print(fault)
    return not faults


def clang_flags() -> list[str]:
    """Has Clang read GCC's standard library, precompiled, since parsing it would be half of each file's time."""
    gcc = Path(output_of("c++", "-print-libgcc-file-name").strip()).parent
    # Warnings are the compiler's to give, and the build's flags are meant for it.
    flags = ["-w", "-Qunused-arguments", f"--gcc-install-dir={gcc}", "-std=c++23", "-O1", "-fPIC", "-fno-math-errno"]
    flags += ["-fvisibility=hidden", "-fvisibility-inlines-hidden"]
    header, compiled = Path(BUILD, "standard.h").resolve(), Path(BUILD, "standard.pch").resolve()
    header.write_text("".join(f"#include <{name}>\n" for name in PRECOMPILED.split()))
    output_of(CLANG, *flags, "-fpch-instantiate-templates", "-xc++-header", str(header), "-o", str(compiled))
    return [*flags, "-include-pch", str(compiled)]


def tidy_passes(files: list[Path], verdicts: Path) -> bool:
    """Runs clang-tidy on each source file, unless it passed before with the same text, headers, flags and checks."""
    verdicts.mkdir(parents=True, exist_ok=True)
    checker = output_of(TIDY, "--version") + Path(".clang-tidy").read_text()
    database = json.loads(Path(BUILD, "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): entry["command"].replace(str(Path.cwd()), "") for entry in database}
    flags = clang_flags()

    def check(file: Path) -> bool:
        digest = hashlib.sha256((checker + commands.get(file.resolve(), "")).encode())
        for part in sorted(with_includes(file)):
            digest.update(part.read_bytes())
        verdict = verdicts / digest.hexdigest()
        if verdict.exists():
            return True
        command = [TIDY, "-p", BUILD, "--quiet", *(f"--extra-arg={flag}" for flag in flags), str(file)]
        result = subprocess.run(command, check=False, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
            return False
        verdict.touch()
        return True

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(check, files)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="a folder outside the checkout")
    parser.add_argument("files", nargs="*")
    args = parser.parse_args()
    listed = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *args.files)
    files = [path for path in map(Path, listed.split("\0")) if path.is_file()]
    if not files:
        parser.error("no file of the project matches")
    cpp = [file for file in files if file.suffix in (".c", ".cc", ".h")]
    python = [file for file in files if file.suffix in (".py", ".pyi")]

    results = {
        "includes": includes_point_one_way(cpp),
        "clang-format": passes([FORMAT, "--dry-run", "--Werror"], cpp),
        "ruff check": passes(["ruff", "check", "--quiet", "--no-cache"], python),
        "ruff format": passes(["ruff", "format", "--quiet", "--no-cache", "--diff"], python),
        "mypy": passes(
            ["mypy", "--no-error-summary", f"--cache-dir={args.cache / 'mypy'}"],
            [file for file in python if file.parts[0] != "tests"],
        ),
        "clang-tidy": tidy_passes([file for file in cpp if file.suffix == ".cc"], args.cache / "tidy"),
    }
    failed = [name for name, passed in results.items() if not passed]
    print(f"lint failed: {', '.join(failed)}" if failed else "lint passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
