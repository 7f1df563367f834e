"""Runs clang-tidy on each source of a build, except those that passed with the same inputs."""

import argparse
import hashlib
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# From version 21 it leaves out system headers, which halves its time.
TIDY = "clang-tidy-22"
# The commands are written for g++, which has warnings that clang lacks.
EXTRA_FLAG = "-Wno-unknown-warning-option"


@cache
def file_line(path: Path) -> str:
    return f"{path} {hashlib.sha256(path.read_bytes()).hexdigest()}"


def files_read(commands: list[dict[str, str]], jobs: int) -> dict[Path, set[Path]]:
    """Each source with all that it includes, by clang's own preprocessor."""
    with tempfile.NamedTemporaryFile("w") as database:
        json.dump([c | {"command": f"{c['command']} {EXTRA_FLAG}"} for c in commands], database)
        database.flush()
        options = ["-format=experimental-full", "-j", str(jobs)]
        scan = subprocess.run(
            ["clang-scan-deps-22", f"-compilation-database={database.name}", *options],
            stdout=subprocess.PIPE,
        )
    if scan.returncode != 0:
        sys.exit("clang-tidy: a source could not be preprocessed")
    files: dict[Path, set[Path]] = defaultdict(set)
    for unit in json.loads(scan.stdout)["translation-units"]:
        for command in unit["commands"]:
            files[Path(command["input-file"])].update(map(Path, command["file-deps"]))
    return files


def cache_keys(build: Path, jobs: int) -> dict[Path, str]:
    commands = json.loads((build / "compile_commands.json").read_text())
    version = subprocess.check_output([TIDY, "--version"], text=True)
    files = files_read(commands, jobs)
    keys = {}
    for source in {Path(command["file"]) for command in commands}:
        configs = [path for folder in source.parents if (path := folder / ".clang-tidy").exists()]
        inputs = [version, *(c["command"] for c in commands if Path(c["file"]) == source)]
        inputs += map(file_line, [Path(__file__).resolve(), source, *configs, *files[source]])
        # Without the clone's own path, a clone in any other folder has the same keys.
        text = "\n".join(sorted(line.replace(str(ROOT), "") for line in inputs))
        keys[source] = hashlib.sha256(text.encode()).hexdigest()
    return keys


def check(source: Path, build: Path, stamp: Path) -> bool:
    command = [TIDY, "--quiet", f"-p={build}", f"--extra-arg={EXTRA_FLAG}", str(source)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        print(f"{result.stdout}{result.stderr}FAILED {source}", flush=True)
        return False
    print(f"ok {source}", flush=True)
    stamp.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of compile_commands.json")
    parser.add_argument("--cache", type=Path, required=True, help="a folder to record passes in")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()

    args.cache.mkdir(parents=True, exist_ok=True)
    stamps = {source: args.cache / key for source, key in cache_keys(args.build, args.jobs).items()}
    stale = sorted(source for source, stamp in stamps.items() if not stamp.exists())
    print(f"clang-tidy: {len(stale)} of {len(stamps)} sources to check", flush=True)
    with ThreadPoolExecutor(args.jobs) as pool:
        passed = list(pool.map(lambda source: check(source, args.build, stamps[source]), stale))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
