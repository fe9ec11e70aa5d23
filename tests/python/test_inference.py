import numpy as np
import pytest

import pirlift
from pirlift import inference
from pirlift.testing import LegacyModel


def from_buffers(program, params):
    config = inference.Config()
    config.set_model_buffer(program, len(program), params, len(params))
    return config


CONFIGS = {
    "files": lambda folder: inference.Config(str(folder / "model.pdmodel"), str(folder / "model.pdiparams")),
    "folder": lambda folder: inference.Config(str(folder)),
    "folder and stem": lambda folder: inference.Config(str(folder), "model"),
    "copy": lambda folder: inference.Config(inference.Config(folder)),
    "buffers": lambda folder: from_buffers(
        *((folder / f"model.{end}").read_bytes() for end in ("pdmodel", "pdiparams"))
    ),
}


@pytest.mark.parametrize("kind", CONFIGS)
def test_runs_through_handles(stripes, kind):
    predictor = inference.create_predictor(CONFIGS[kind](stripes / "legacy"))
    source = predictor.get_input_handle(predictor.get_input_names()[0])
    result = predictor.get_output_handle(predictor.get_output_names()[0])
    images, expected = np.load(stripes / "inputs.npz")["image"], np.load(stripes / "expected.npz")["direction"]
    for count in (4, 1):
        batch = images[:count].copy()
        source.copy_from_cpu(batch)
        batch[...] = 0
        predictor.run()
        assert result.shape() == [count, 4]
        np.testing.assert_allclose(result.copy_to_cpu(), expected[:count], atol=1e-5)
    np.testing.assert_allclose(predictor.clone().run([images])[0], expected, atol=1e-5)
    assert result.shape() == [1, 4]


def test_handles_carry_lod():
    legacy = LegacyModel().input("x", "float32", [-1, 1], 1).op("relu", {"X": "x"}, {"Out": "y"}).output("y")
    predictor = inference.create_predictor(from_buffers(*legacy.build().to_bytes("legacy")))
    with pytest.raises(pirlift.InvalidError, match="no data yet"):
        predictor.get_output_handle("y").copy_to_cpu()
    predictor.get_input_handle("x").set_lod([[0, 1, 3]])
    predictor.get_input_handle("x").copy_from_cpu(np.ones((3, 1), np.float32))
    predictor.run()
    assert predictor.get_output_handle("y").lod() == [[0, 1, 3]]
