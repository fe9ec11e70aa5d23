import ast
import shutil
from pathlib import Path

import numpy as np
import pytest

import pirlift
from pirlift.testing import LegacyModel


def agrees(model, stripes):
    return pirlift.verify(model, inputs=np.load(stripes / "inputs.npz"), expected=np.load(stripes / "expected.npz"))


@pytest.mark.parametrize("name", ["m.json", "m.pdmodel", "m.pir"])
def test_converts_to_each_format(stripes, tmp_path, name):
    pirlift.convert(stripes / "legacy", tmp_path / name, verify=True)
    assert agrees(tmp_path / name, stripes)
    assert agrees(pirlift.from_bytes((tmp_path / name).read_bytes(), (tmp_path / "m.pdiparams").read_bytes()), stripes)
    with pytest.raises(pirlift.InvalidError, match="exists"):
        pirlift.convert(stripes / "legacy", tmp_path / name)


def test_never_saves_over_its_source_even_from_another_folder(stripes, tmp_path, monkeypatch):
    shutil.copytree(stripes / "legacy", tmp_path / "legacy")
    monkeypatch.chdir(tmp_path)
    model = pirlift.load("legacy").edit(outputs="change")
    monkeypatch.chdir("legacy")
    for name in ["model.pdmodel", "model.json"]:
        with pytest.raises(pirlift.InvalidError, match="the input"):
            model.save(name, force=True)
    assert agrees(tmp_path / "legacy", stripes)


def test_inspects_and_edits(stripes):
    assert pirlift.inspect(stripes / "legacy")["outputs"] == [
        {"name": "direction", "dtype": "float32", "shape": ["N", 4]}
    ]
    model = pirlift.load(stripes / "legacy")
    cut = model.edit(outputs=["change"], shapes=[1, 1, 9, "W"], simplify=True, rename={"image": "x"})
    assert cut.inputs == [("x", "float32", (1, 1, 9, "W"), 0)]
    assert cut(np.zeros((1, 1, 9, 11)))["change"].shape == (1, 4, 4, 5)
    assert model.inputs[0].name == "image"


def test_a_model_without_weights_neither_runs_nor_writes_weights(stripes, tmp_path):
    model = pirlift.from_bytes((stripes / "legacy/model.pdmodel").read_bytes())
    for action in [model.to, lambda: model.save(tmp_path / "m.json"), lambda: model.edit(simplify=True)]:
        with pytest.raises(pirlift.InvalidError, match="was not loaded"):
            action()
    model.save(tmp_path / "m.json", no_weights=True)
    assert agrees(pirlift.load(tmp_path / "m.json", params=stripes / "legacy/model.pdiparams"), stripes)


def test_raises_by_the_kind_of_failure(tmp_path):
    with pytest.raises(ValueError, match="nowhere"):
        pirlift.load(tmp_path / "nowhere")
    with pytest.raises(pirlift.InvalidError):
        pirlift.from_bytes(b"\xff\xfe not a model")
    blocked = LegacyModel().input("x", "float32", [2]).op("my_op", {"X": "x"}, {"Out": "y"}).output("y").build()
    with pytest.raises(pirlift.BlockedError, match=r"op 1 \(my_op\)"):
        blocked([1.0, 2.0])


def test_verify_compares_devices_and_reports_a_difference(stripes):
    assert pirlift.verify(stripes / "legacy")
    wrong = {"direction": np.zeros((4, 4), np.float32)}
    verdict = pirlift.verify(stripes / "legacy", inputs=np.load(stripes / "inputs.npz"), expected=wrong)
    assert not verdict
    assert verdict.report["trials"][0]["outputs"][0]["max_abs_error"] > 0.5


def test_the_stub_names_what_the_module_has():
    def public(names):
        return {name for name in names if not name.startswith("_")}

    def declared(node):
        return public(
            ast.unparse(item.target) if isinstance(item, ast.AnnAssign) else getattr(item, "name", "_")
            for item in node.body
        )

    stub = ast.parse(Path(pirlift.__file__).with_name("_core.pyi").read_text())
    assert declared(stub) == public(vars(pirlift._core))
    for node in stub.body:
        if isinstance(node, ast.ClassDef) and not node.bases:
            assert declared(node) == public(vars(getattr(pirlift._core, node.name)))
