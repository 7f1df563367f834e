"""What programs may rely on. tests/surface.json may gain names, and must never lose one."""

import json
import re
import subprocess
from pathlib import Path

import pytest

SURFACE = json.loads((Path(__file__).resolve().parents[1] / "surface.json").read_text())


def keys_in(value, prefix=""):
    """As paths, in which a list's items are all alike."""
    if isinstance(value, list):
        return set().union(*(keys_in(item, prefix) for item in value))
    if not isinstance(value, dict):
        return set()
    return {
        path
        for key, item in value.items()
        for path in (prefix + key, *keys_in(item, f"{prefix}{key}."))
    }


@pytest.mark.parametrize("command", SURFACE["flags"])
def test_flags_are_exactly_those_listed(sluice, command):
    found = re.findall(r"^  (--[\w-]+)", sluice(*command.split(), "--help").stdout, re.M)
    assert sorted(found) == SURFACE["flags"][command].split()


@pytest.mark.parametrize("command", SURFACE["keys"])
def test_json_keeps_its_keys(sluice, models, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "MODEL").symlink_to(models / "llama")
    (tmp_path / "TEXT").write_text("The kettle is in the attic. " * 20)
    sluice("index", "TEXT", "--out", "INDEX")
    found = keys_in(json.loads(sluice(*command.split(), "--json").stdout))
    assert set(SURFACE["keys"][command].split()) - found == set()


def test_the_library_exports_only_its_public_classes(sluice_binary):
    library = sluice_binary.parent / "src" / "libsluice.so"
    listing = subprocess.check_output(
        ["nm", "--dynamic", "--defined-only", "--demangle", library], text=True
    )
    assert (
        sorted(set(re.findall(r"^\w+ T (sluice::[\w:~=]+)", listing, re.M)))
        == SURFACE["symbols"].split()
    )
