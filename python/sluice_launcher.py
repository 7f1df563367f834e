"""The `sluice` command of a wheel. It lies outside the package, which may fail to load."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).with_name("sluice")
PROGRAM = PACKAGE / "bin" / "sluice"


def missing_libraries() -> str | None:
    """What to install, if the loader cannot find all that the program needs."""
    listing = subprocess.run(
        [PROGRAM], env=os.environ | {"LD_TRACE_LOADED_OBJECTS": "1"}, capture_output=True
    )
    missing = sorted(set(re.findall(r"(\S+) => not found", os.fsdecode(listing.stdout))))
    if not missing:
        return None
    known = json.loads((PACKAGE / "packages.json").read_text())
    message = f"Sluice needs system libraries that are missing: {', '.join(missing)}."
    if packages := sorted({known[name] for name in missing if name in known}):
        message += f" Run: sudo apt-get install {' '.join(packages)}"
    return message


def main() -> None:
    if advice := missing_libraries():
        sys.exit(f"sluice: {advice}")
    os.execv(PROGRAM, ["sluice", *sys.argv[1:]])
