import json
import os
import shutil
import subprocess
from pathlib import Path

import pexpect
import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def output(*command, **options):
    return subprocess.check_output([*map(str, command)], text=True, **options)


@pytest.fixture(scope="module")
def debs(packages):
    architecture = output("dpkg", "--print-architecture").strip()
    return {path.name.split("_")[0]: path for path in packages.glob(f"*_{architecture}.deb")}


@pytest.fixture(scope="module")
def usr(debs, tmp_path_factory):
    root = tmp_path_factory.mktemp("deb")
    for path in debs.values():
        output("dpkg-deb", "--extract", path, root)
    return root / "usr"


def test_only_the_second_package_brings_mpi(debs):
    main, mpi = (
        output("dpkg-deb", "-f", debs[name], "Depends") for name in ("sluice", "sluice-mpi")
    )
    assert "libpcre2" in main and "mpi" not in main and "xrt" not in main
    assert "sluice (= " in mpi and "openmpi" in mpi


def test_the_program_carries_its_hardware_files_and_finds_its_module(usr, data, tmp_path):
    model = data / "models" / "llama"
    program = usr / "bin" / "sluice"
    plan = output(program, "plan", model, "--hardware", "rpi5", "--json", cwd=tmp_path)
    assert json.loads(plan)["fits"]
    ask = (program, "run", model, "hi", "--max-tokens", 5, "--temperature", 0, "--json")
    ranks = ("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 2)
    assert json.loads(output(*ranks, *ask))["tokens"] == json.loads(output(*ask))["tokens"]


def test_a_cmake_project_links_the_library(usr, data, tmp_path):
    shutil.copytree(EXAMPLES / "ask", tmp_path / "ask")
    output("cmake", "-S", "ask", "-B", "build", f"-DCMAKE_PREFIX_PATH={usr}", cwd=tmp_path)
    output("cmake", "--build", "build", cwd=tmp_path)
    answer = subprocess.check_output([tmp_path / "build" / "ask", data / "models" / "llama", "hi"])
    assert answer.endswith(b" tokens)\n")


SHELLS = {
    "bash": (["--norc"], "source {}/bash-completion/completions/sluice"),
    "zsh": (["-f"], "fpath+={}/zsh/vendor-completions; autoload compinit; compinit -u -D"),
    "fish": (["--no-config"], "source {}/fish/vendor_completions.d/sluice.fish"),
}


@pytest.mark.parametrize("name", SHELLS)
def test_a_shell_completes_commands_flags_and_files(usr, tmp_path, name):
    if not shutil.which(name):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is missing")
    (tmp_path / "weights.gguf").touch()
    flags, setup = SHELLS[name]
    variables = {"PATH": f"{usr}/bin:/usr/bin:/bin", "HOME": str(tmp_path), "TERM": "dumb"}
    shell = pexpect.spawn(name, flags, cwd=tmp_path, env=variables, encoding="utf-8")
    shell.sendline(setup.format(usr / "share"))
    for typed, completed in {
        "calib\t": "calibrate",
        "eval perp\t": "eval perplexity",
        "run weig\t--max-t\t": "run weights.gguf --max-tokens",
        "eval ruler --hays\t": "eval ruler --haystack",
    }.items():
        # Ctrl-A goes to the start of the line, which is then only printed.
        shell.sendline(f"sluice {typed}\x01echo line: ")
        shell.expect(rf"\n.{{0,20}}line: sluice {completed}\r")
    shell.close(force=True)
