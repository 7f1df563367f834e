"""An index leaks nothing, and loses nothing that was not deleted."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def docs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("docs/sub").mkdir(parents=True)
    Path("docs/a.txt").write_text("The ferry leaves at noon.")
    Path("docs/sub/b.txt").write_text("The heron stands still.")
    earlier = os.umask(0o022)
    yield Path("docs")
    os.umask(earlier)


@pytest.fixture
def index(sluice):
    def update(*paths, **kwargs):
        done = sluice("index", *paths, "--out", "x.index", "--json", **kwargs)
        return json.loads(done.stdout) | {"notes": done.stderr}

    return update


@pytest.fixture
def finds(sluice):
    return lambda word: bool(json.loads(sluice("search", "x.index", word, "--json").stdout)["hits"])


def mode(path):
    return Path(path).stat().st_mode & 0o777


def test_only_its_owner_can_read_an_index(index, docs):
    index(docs)
    assert mode("x.index") == 0o600
    for text in ("", "News."):
        Path("x.index").chmod(0o644)
        if text:
            (docs / "a.txt").write_text(text)
        index(docs)
        assert mode("x.index") == 0o600


def test_reports_and_results_that_quote_a_text_are_private(sluice, models):
    sluice("profile", models / "llama", "A secret.", "--max-tokens", 2, "--report", "p.html")
    ruler = ("--length", 600, "--context", 800, "--samples", 1, "--tasks", "niah_single_1")
    sluice("eval", "ruler", models / "llama", *ruler, "--report", "r.html", "--results", "r.jsonl")
    assert {mode(name) for name in ("p.html", "r.html", "r.jsonl")} == {0o600}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_draft_is_private_and_a_signal_removes_it(sluice_binary, docs, number):
    (docs / "ids.log").write_text("".join(f"request {i:x}z ended\n" for i in range(3_000_000)))
    draft = Path(".x.index.draft")
    with subprocess.Popen(
        [sluice_binary, "index", docs, "--out", "x.index"],
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        while not (draft.exists() and draft.stat().st_size):
            assert process.poll() is None
            time.sleep(0.01)
        permissions = mode(draft)
        process.send_signal(number)
    assert (permissions, process.returncode) == (0o600, -number)
    assert [path.name for path in Path().iterdir()] == ["docs"]


def test_a_link_out_of_the_folder_is_skipped_and_named(index, finds, answer, models, docs):
    Path("secret.txt").write_text("The password is swordfish.")
    (docs / "out.txt").symlink_to("../secret.txt")
    (docs / "sub" / "in.txt").symlink_to("../a.txt")
    done = index(docs)
    assert (done["files"], [Path(one["path"]).name for one in done["skipped"]]) == (3, ["out.txt"])
    assert "out.txt links to a file outside" in done["notes"] and not finds("swordfish")
    asked = ("--file", docs, "--memory", "bm25", "swordfish password", "--max-tokens", 1)
    assert "swordfish" not in json.dumps(answer(models / "llama", *asked, "--context", 2000))
    assert not index(docs, docs / "out.txt")["skipped"]
    assert not index(docs)["skipped"] and finds("swordfish")


@pytest.mark.parametrize("named", ["docs", "docs/a.txt"])
def test_a_folder_that_becomes_a_link_is_not_followed(index, finds, docs, named):
    index(docs)
    Path("secret").mkdir()
    Path("secret/b.txt").write_text("The password is swordfish.")
    shutil.rmtree(docs / "sub")
    (docs / "sub").symlink_to("../secret")
    assert index(named)["skipped"] and not finds("swordfish")


def test_a_link_to_an_unplugged_drive_may_be_named(index, docs):
    Path("link").symlink_to("docs")
    index("link")
    docs.rename("away")
    assert index("link")["kept"] == 2


def test_a_file_that_can_no_longer_be_read_keeps_its_text(index, finds, docs):
    index(docs)
    (docs / "a.txt").write_bytes(b"The ferry leaves at the caf\xe9.")
    assert index(docs)["kept"] == 1 and finds("noon")
    assert index(docs, "--prune")["removed"] == 1 and not finds("noon")


@pytest.mark.parametrize("named", ["docs", "docs/sub"])
def test_a_file_that_becomes_such_a_link_is_not_followed(index, finds, docs, named):
    index(docs)
    Path("secret.txt").write_text("The password is swordfish.")
    (docs / "a.txt").unlink()
    (docs / "a.txt").symlink_to("../secret.txt")
    assert index(named)["skipped"] and not finds("swordfish")


@pytest.mark.parametrize("leaves_mount_point", [False, True])
@pytest.mark.parametrize("named", [["other"], ["other", "docs"]], ids=["unnamed", "named"])
def test_an_unplugged_drive_keeps_its_entries(index, finds, docs, leaves_mount_point, named):
    Path("other").mkdir()
    index(docs, "other")
    docs.rename("away")
    if leaves_mount_point:
        docs.mkdir()
        (docs / ".DS_Store").touch()
    for _ in range(2):
        done = index(*named)
        assert (done["files"], done["removed"], done["kept"]) == (2, 0, 2)
        assert "docs is absent" in done["notes"] and finds("heron")
    assert index(*named, "--prune")["removed"] == 2 and not finds("heron")


def test_an_index_that_does_not_say_where_its_drives_are_loses_nothing(index, docs):
    index(docs)
    with closing(sqlite3.connect("x.index")) as database, database:
        database.execute("DELETE FROM settings WHERE key = 'folders'")
    (docs / "sub").rename("away")
    assert [index(docs)["kept"] for _ in range(2)] == [1, 1]


def test_what_is_deleted_from_a_present_folder_is_removed(index, docs):
    index(docs)
    shutil.rmtree(docs / "sub")
    assert index(docs)["removed"] == 1
    (docs / "a.txt").unlink()
    assert index(docs)["files"] == 0


def test_a_drive_mounted_within_a_folder_keeps_its_entries(sluice_binary, index, finds, docs):
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode != 0:
        pytest.skip("only root may mount")
    (docs / "usb").mkdir()
    script = 'mount -t tmpfs none docs/usb && echo kettle >docs/usb/c.txt && "$0" "$@"'
    subprocess.run(
        [
            "unshare",
            "--mount",
            "sh",
            "-c",
            script,
            sluice_binary,
            "index",
            docs,
            "--out",
            "x.index",
        ],
        check=True,
    )
    assert index(docs)["kept"] == 1 and finds("kettle")


def test_a_converter_that_runs_out_of_processor_time_loses_nothing(index, finds, docs, pdf):
    (docs / "c.pdf").write_bytes(pdf("A kettle."))
    index(docs)
    (docs / "c.pdf").write_bytes(pdf("A kettle, and more."))
    Path("bin").mkdir()
    # It waits for its limit, notes it, and dies as it would on reaching it.
    script = 'for _ in $(seq 500); do [ "$(ulimit -t)" = unlimited ] && sleep 0.01; done'
    Path("bin/pdftotext").write_text(f"#!/bin/sh\n{script}\nulimit -t >limit\nkill -KILL $$\n")
    Path("bin/pdftotext").chmod(0o755)
    done = index(docs, env={"PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}"})
    assert (done["removed"], done["kept"]) == (0, 1) and finds("kettle")
    assert "keeps its earlier text" in done["notes"]
    assert Path("limit").read_text() == "60\n"


def test_more_terms_than_are_held_at_once_are_all_found(index, finds, docs):
    index(docs)
    (docs / "a.txt").write_text("".join(f"ferry id{i}x\n" for i in range(600_000)))
    (docs / "sub" / "b.txt").write_text("A stork.")
    index(docs)
    assert all(map(finds, ["id0x", "id524300x", "id599999x", "ferry", "stork"]))
    assert not any(map(finds, ["noon", "heron"]))
