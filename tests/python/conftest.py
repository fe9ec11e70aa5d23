import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def stripes(tmp_path_factory):
    """A folder with legacy/model.pdmodel, and inputs.npz with the expected.npz that NumPy computed for it."""
    folder = tmp_path_factory.mktemp("模型 stripes")
    subprocess.run([sys.executable, ROOT / "examples/make_stripes_model.py", folder], check=True)
    return folder
