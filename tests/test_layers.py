"""Each folder of src/ includes only what src/CMakeLists.txt lets it use."""

import posixpath
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
HEADERS = {".h", ".cuh"}
SOURCES = {".cpp", ".cu"}


def declared_uses(cmake):
    code = re.sub(r"#.*", "", cmake)
    uses = {}
    for folder, arguments in re.findall(r"\bsluice_library\(\s*(\w+)([^)]*)\)", code):
        names = re.search(r"\bUSES\b(.*?)(\b[A-Z_]{2,}\b|$)", arguments, re.DOTALL)
        uses[folder] = names[1].split() if names else []
    return uses


def reachable(folder, uses):
    return {folder}.union(*(reachable(used, uses) for used in uses.get(folder, [])))


def violations(root):
    src = root / "src"
    uses = declared_uses((src / "CMakeLists.txt").read_text())
    folders = {path.name for path in src.iterdir() if path.is_dir()}
    for path in sorted([*src.rglob("*"), *(root / "include").rglob("*")]):
        if path.suffix not in HEADERS | SOURCES:
            continue
        name = path.relative_to(root)
        # A public header is installed without src/, so it may use none of it.
        allowed = reachable(name.parts[1], uses) if name.parts[0] == "src" else set()
        for included in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.M):
            folder, slash, _ = posixpath.normpath(included).partition("/")
            crosses_layers = slash and folder in {*folders, ".."} - allowed
            slows_includers = included == "nlohmann/json.hpp" and path.suffix in HEADERS
            if crosses_layers or slows_includers:
                yield f"{name} includes {included}"


def test_the_project_keeps_its_layers():
    assert list(violations(ROOT)) == []


@pytest.mark.parametrize(
    ("file", "included", "allowed"),
    [
        ("src/top/a.cpp", '"top/a.h"', True),
        ("src/top/a.cpp", '"low/a.h"', True),
        ("src/low/a.h", '"sluice/error.h"', True),
        ("src/low/a.cpp", "<nlohmann/json.hpp>", True),
        ("src/low/a.h", "<nlohmann/json_fwd.hpp>", True),
        ("src/low/a.h", "<nlohmann/json.hpp>", False),
        ("src/low/a.cpp", '"middle/a.h"', False),
        ("src/middle/deep/a.h", "<top/a.h>", False),
        ("src/middle/a.cpp", '"side/a.h"', False),
        ("src/top/a.cpp", '"side/a.h"', False),
        ("src/low/a.cpp", '"../top/a.h"', False),
        ("src/undeclared/a.cpp", '"low/a.h"', False),
        ("include/sluice/a.h", '"low/a.h"', False),
    ],
)
def test_the_check_tells_good_from_bad(tmp_path, file, included, allowed):
    for folder in ("low", "middle", "side", "top"):
        (tmp_path / "src" / folder).mkdir(parents=True)
    (tmp_path / "src/CMakeLists.txt").write_text(
        """sluice_library(low)
        sluice_library(side USES low)
        sluice_library(middle USES low LINKS side)
        sluice_library(top
                       USES middle)
        # sluice_library(top USES side)"""
    )
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text(f"#include {included}\n")
    expected = [] if allowed else [f"{file} includes {included[1:-1]}"]
    assert list(violations(tmp_path)) == expected
