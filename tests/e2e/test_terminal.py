"""What a person sees on a terminal, and how soon Ctrl-C is heard."""

import re

import pexpect
import pytest

COMMANDS = "\x1b[2J\x9b2J\x7f\u202e\u2066"


@pytest.fixture
def terminal(sluice_binary):
    children = []

    def start(*args):
        children.append(
            pexpect.spawn(str(sluice_binary), list(map(str, args)), encoding="utf-8", timeout=120)
        )
        return children[-1]

    yield start
    for child in children:
        child.close(force=True)


def test_names_and_text_cannot_command_the_terminal(terminal, tmp_path):
    docs = tmp_path / "docs"
    docs.mkdir()
    (docs / f"a\nforged{COMMANDS}.txt").write_text(f"ferry {COMMANDS} noon")
    (docs / f"b\nforged{COMMANDS}.bin").write_bytes(b"\0")
    out = tmp_path / "x.index"
    for command in (
        ("index", docs, "--out", out),
        ("search", out, "ferry"),
        ("search", docs / "c\nforged", "x"),
    ):
        shown = terminal(*command).read().replace("\r\x1b[K", "")
        assert r"\u000aforged" in shown
        assert not re.search("[\x1b\x7f-\x9f\u202e\u2066]|\nforged", shown)


def test_indexing_a_large_file_shows_progress_and_can_be_stopped(terminal, models, tmp_path):
    log = tmp_path / "ids.log"
    log.write_text("".join(f"request {i:x}z ended\n" for i in range(3_000_000)))
    child = terminal("run", models / "llama", "--file", log, "--memory", "bm25", "Which ended?")
    child.expect_exact("bytes indexed")
    child.sendintr()
    rest = child.read()
    child.close()
    assert child.exitstatus == 130 or child.signalstatus == 2
    assert "Sources" not in rest and not re.search(r" [5-9]\d% ", rest)
