"""Runs the programs in examples/, which the build has put on the PATH, and the code in the docs."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = ["README.md", "README.zh-CN.md", *(f"docs/{page}.md" for page in ("install", "python", "cpp", "c", "testing"))]


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("program", ["example_cpp", "example_c"])
def test_convert_and_run(program, stripes, tmp_path):
    odds = [float(line) for line in output_of(program, stripes / "legacy", tmp_path / "m.json").split()]
    assert np.argmax(odds) == 0
    assert sum(odds) == pytest.approx(1, abs=1e-4)
    assert (tmp_path / "m.pdiparams").exists()


def test_custom_op(tmp_path):
    (tmp_path / "m.pir").write_text(
        'pirlift 1 %x = data(name="x") : f32[N,3,2,2] %y = custom_op.gap(X=%x) fetch(x=%y, name="y")'
    )
    means = [float(line) for line in output_of("example_custom_op", tmp_path / "m.pir").split()]
    assert means == (np.arange(24) % 10).reshape(6, 4).mean(axis=1).tolist()


def test_googletest_matchers():
    assert "PASSED" in output_of("example_test")


def test_dask_scores_a_folder_past_a_bad_file(stripes, tmp_path):
    images, expected = np.load(stripes / "inputs.npz")["image"], np.load(stripes / "expected.npz")["direction"]
    (tmp_path / "in").mkdir()
    for i, image in enumerate(images):
        np.savez(tmp_path / f"in/{i}.npz", image=image[None])
    np.savez(tmp_path / "in/bad.npz", picture=images)
    command = [sys.executable, ROOT / "examples/score_with_dask.py", stripes / "legacy", "in", "out"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (1, "Scored 4 of 5 files.\n"), result.stderr
    assert 'bad.npz: the model has no input "picture"' in result.stderr
    scored = [np.load(path)["direction"][0] for path in sorted((tmp_path / "out").iterdir())]
    np.testing.assert_allclose(scored, expected, atol=1e-5)


@pytest.mark.parametrize("page", PAGES)
def test_docs(page, stripes, tmp_path, monkeypatch):
    """Runs each `pirlift` command and all Python. C and C++ must be quoted from examples/, where they are run."""
    shutil.copytree(stripes, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    commands = [line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("pirlift ")]
    scripts = blocks(page, "python")
    quotes = blocks(page, "(?:c|cpp|cmake)")
    assert commands or scripts or quotes
    output_of("sh", "-ec", "\n".join(commands))
    names = {}
    for script in scripts:
        exec(compile(script, page, "exec"), names)
    for name, function in list(names.items()):
        if name.startswith("test_"):
            function()
    sources = " ".join(" ".join(path.read_text().split()) for path in (ROOT / "examples").glob("*.*"))
    for quote in quotes:
        for paragraph in quote.split("\n\n"):
            assert " ".join(paragraph.split()) in sources


@pytest.mark.parametrize(
    ("words", "offered"),
    [("con", ["convert"]), ("run --thr", ["--threads"]), ("bench --device r", ["reference"]), ("run mod", [])],
)
def test_bash_completion(words, offered):
    script = f"""source <(pirlift completion bash)
        COMP_WORDS=(pirlift {words}) COMP_CWORD={len(words.split())}
        _pirlift pirlift "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}" """
    assert output_of("bash", "-c", script).split() == offered
