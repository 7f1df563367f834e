"""The manual's links lead somewhere, and its quick commands run as they are written."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need a download, another machine or device, or minutes.
NOT_QUICK = re.compile(
    r"HuggingFaceTB/|openai-community/|org/name|cuda|sim:|calibrate|eval (ruler|layers)"
    r"|32768 --memory|--depth 131072"
)


def commands_in(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.S)
    lines = "".join(blocks).replace("\\\n", "").replace("scripts/run ", "sluice ").splitlines()
    return [
        line
        for line in lines
        if re.match(r"(git diff \| )?sluice ", line) and not NOT_QUICK.search(line)
    ]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


@pytest.fixture
def desk(tmp_path, pdf):
    """A folder with a MODEL, and the files that the manual speaks of."""
    model = shutil.copytree(ROOT / "tests" / "data" / "memory" / "base", tmp_path / "MODEL")
    config = json.loads((model / "config.json").read_text())
    (model / "config.json").write_text(json.dumps(config | {"max_position_embeddings": 1 << 17}))
    # Random weights would otherwise write to the end of the context.
    (model / "generation_config.json").write_text(json.dumps({"eos_token_id": list(range(272))}))
    shutil.copytree(model, tmp_path / "other")
    text = (ROOT / "LICENSE").read_text()[:3000]
    (tmp_path / "papers").mkdir()
    for name in ("a", "b", "book", "contract", "gpl", "report", "papers/a"):
        (tmp_path / f"{name}.txt").write_text(text)
    for name in ("notes.md", "a.py", "orders.py"):
        (tmp_path / name).write_text("The notice period is a month.\n")
    for name in ("book.pdf", "manual.pdf"):
        (tmp_path / name).write_bytes(pdf("Who wrote it?", "Hold the button to reset it."))
    (tmp_path / "request.json").write_text('{"messages": [{"role": "user", "content": "Hi"}]}')
    return tmp_path


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands_in(page)], ids=lambda page: page.name
)
def test_quick_commands_run(sluice_binary, desk, page):
    variables = os.environ | {
        "HOME": str(desk),
        "PATH": f"{sluice_binary.parent}:{os.environ['PATH']}",
    }
    for command in commands_in(page):
        if "sluice serve" not in command:
            script = f"git() {{ echo +a; }}; {command}"
            done = subprocess.run(
                ["bash", "-c", script], cwd=desk, env=variables, input=b"Hi", capture_output=True
            )
            assert done.returncode == 0, (command, done.stderr)
            continue
        script = f"exec {command.split('#')[0]} --port 0"
        with subprocess.Popen(
            ["bash", "-c", script],
            cwd=desk,
            env=variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as server:
            assert any(b"Listening" in line for line in server.stdout), command
            server.send_signal(signal.SIGTERM)
