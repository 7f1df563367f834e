"""The packages that SLUICE_PACKAGES holds, each installed outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def packages():
    return Path(os.environ["SLUICE_PACKAGES"])


@pytest.fixture(scope="session")
def data():
    return Path(__file__).resolve().parents[1] / "data"


@pytest.fixture(scope="session")
def environment(packages, tmp_path_factory):
    """A new virtual environment that has only the wheel."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    [wheel] = packages.glob("*.whl")
    subprocess.run([folder / "bin" / "pip", "install", "--quiet", "--no-index", wheel], check=True)
    return folder
