"""`sluice index` and `sluice search`."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import bm25s
import pytest
import Stemmer

ROOT = Path(__file__).resolve().parents[2]
LICENCE = (ROOT / "LICENSE").read_text()


@pytest.fixture
def docs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("docs").mkdir()
    return Path("docs")


@pytest.fixture
def index(sluice, docs):
    return lambda *args, out="x.index": json.loads(
        sluice("index", *(args or [docs]), "--out", out, "--json").stdout
    )


@pytest.fixture
def search(sluice):
    return lambda query, *flags, file="x.index": json.loads(
        sluice("search", file, "--json", *flags, "--", query).stdout
    )["hits"]


def places(hits):
    return [(hit["path"], hit["start_line"], hit["page"]) for hit in hits]


def test_many_skipped_files_take_few_lines(sluice, docs):
    (docs / "a.txt").write_text("ferry")
    for i in range(30):
        (docs / f"{i}.png").write_bytes(b"\x89PNG\0\0")
    done = sluice("index", docs, "--out", "x.index", "--json")
    assert done.stderr.count("Skipped:") == 10 and "--json lists" in done.stderr
    assert len(json.loads(done.stdout)["skipped"]) == 30


def test_a_hit_from_a_file_that_has_changed_gets_one_note(sluice, docs, index):
    def notes(query):
        return sluice("search", "x.index", query).stderr

    for name in "abc":
        (docs / f"{name}.txt").write_text(f"The code of door {name}{name} is 1111.")
    index()
    assert notes("code") == ""
    (docs / "a.txt").write_text("The code is 9999.")
    (docs / "b.txt").unlink()
    assert "docs/a.txt may have changed" in notes("aa") and "docs/b.txt" in notes("bb")
    assert notes("cc") == "" and notes("code").count("may have changed") == 1
    index()
    assert notes("code") == ""


def test_every_kind_of_file_is_found_or_named(docs, index, search, pdf):
    (docs / "a.md").write_text("# Boats\n\nThe ferries were running late.\n")
    (docs / "code").mkdir()
    (docs / "code" / "b.py").write_text("\n\ndef parseHeader(raw_bytes): pass\n")
    (docs / "c.html").write_text("<script>ferry()</script>\n<p>Crème br&ucirc;lée</p>")
    (docs / "d.pdf").write_bytes(pdf("First page", "", "The lighthouse keeper"))
    (docs / "e.txt").write_text("東京都に住んでいます")
    (docs / ".secret").write_text("ferry")
    (docs / "scan.pdf").write_bytes(pdf(""))
    (docs / "torn.pdf").write_bytes(b"%PDF-1.4 torn")
    (docs / "latin.txt").write_bytes(b"caf\xe9")
    (docs / "photo.png").write_bytes(b"\x89PNG\0\0")
    (docs / "loop").symlink_to(".")
    os.mkfifo(docs / "pipe")
    result = index()
    assert (result["files"], result["passages"]) == (5, 6)
    reasons = {Path(one["path"]).name: one["reason"] for one in result["skipped"]}
    assert sorted(reasons) == ["latin.txt", "loop", "photo.png", "pipe", "scan.pdf", "torn.pdf"]
    assert "no text" in reasons["scan.pdf"] and "links to a folder" in reasons["loop"]
    assert places(search("ferry runs")) == [("docs/a.md", 1, None)]
    assert places(search("header byte")) == [("docs/code/b.py", 3, None)]
    assert places(search("CREME brulee")) == [("docs/c.html", 2, None)]
    assert [hit["page"] for hit in search("lighthouses")] == [3]
    assert places(search("京都")) == [("docs/e.txt", 1, None)]


def test_a_missing_converter_is_named_and_loses_nothing(sluice, docs, index, search, pdf):
    (docs / "a.pdf").write_bytes(pdf("Hello"))
    index()
    (docs / "a.pdf").touch()
    assert "poppler-utils" in sluice("index", docs, "--out", "x.index", env={"PATH": docs}).stderr
    assert len(search("hello")) == 1


def test_scores_are_those_of_bm25s_after_any_updates(sluice, docs, index):
    chance = random.Random(1)
    words = bm25s.tokenize(LICENCE, stopwords=None, return_ids=False, show_progress=False)[0]
    texts = {}
    for _ in range(3):
        for name in chance.sample(sorted(texts), len(texts) // 4):
            (docs / name).unlink()
            del texts[name]
        for number in chance.sample(range(900), 400):
            texts[f"{number}"] = chance.choices(words, k=chance.randint(1, 60))
            (docs / f"{number}").write_text(" ".join(texts[f"{number}"]))
        assert index()["passages"] == len(texts)
    stem = Stemmer.Stemmer("english").stemWords
    peer = bm25s.BM25(k1=1.5, b=0.75, method="lucene")
    peer.index([stem(text) for text in texts.values()], show_progress=False)
    queries = [chance.choices(words, k=chance.randint(1, 12)) for _ in range(200)]
    Path("queries").write_text("\n".join(map(" ".join, queries)))
    results = json.loads(
        sluice("search", "x.index", "--queries", "queries", "--top", 5, "--json").stdout
    )
    for query, result in zip(queries, results["results"], strict=True):
        expected = dict(zip(texts, peer.get_scores(stem(query)), strict=True))
        scores = [hit["score"] for hit in result["hits"]]
        best = sorted(filter(None, expected.values()), reverse=True)[:5]
        assert scores == pytest.approx(best, abs=1e-4)
        assert scores == pytest.approx(
            [expected[Path(hit["path"]).name] for hit in result["hits"]], abs=1e-4
        )


def test_an_update_does_only_what_is_needed(docs, index, search):
    def counts(*paths):
        result = index(*paths)
        return [result[key] for key in ("files", "added", "changed", "removed")]

    for name in "abc":
        (docs / name).write_text(f"word {name}1")
    assert counts() == [3, 3, 0, 0]
    written = Path("x.index").stat().st_mtime_ns
    assert counts(docs.resolve(), docs / "a") == [3, 0, 0, 0]
    assert Path("x.index").stat().st_mtime_ns == written

    before = (docs / "a").stat()
    (docs / "a").write_text("word a2")
    os.utime(docs / "a", ns=(before.st_atime_ns, before.st_mtime_ns))
    (docs / "b").unlink()
    (docs / "c").touch()
    Path("other").write_text("word")
    assert counts("other") == [3, 1, 1, 1]
    assert (search("a1 b1"), len(search("a2 c1"))) == ([], 2)
    assert b"word b1" not in Path("x.index").read_bytes()
    assert sorted(path.name for path in Path().iterdir()) == ["docs", "other", "x.index"]


def test_a_mark_and_crlf_change_no_hit(docs, index, search):
    (docs / "a.txt").write_text(LICENCE)
    index()
    expected = search("Apache patent license")
    (docs / "a.txt").write_bytes(b"\xef\xbb\xbf" + LICENCE.replace("\n", "\r\n").encode())
    index(docs, out="y.index")
    assert search("Apache patent license", file="y.index") == expected
    assert "patent" in "".join(
        LICENCE.splitlines()[expected[0]["start_line"] - 1 : expected[0]["end_line"]]
    )


def test_a_killed_update_leaves_the_old_index(sluice_binary, docs, index, search, pdf):
    (docs / "a").write_text("old")
    index()
    whole = Path("x.index").read_bytes()
    (docs / "a").write_text("new\n\n" + LICENCE * 300)
    (docs / "z.pdf").write_bytes(pdf("last"))
    # This converter holds the update open, until its parent has gone.
    Path("pdftotext").write_text("#!/bin/sh\ntouch begun\nwhile echo; do sleep 0.1; done\n")
    Path("pdftotext").chmod(0o755)
    command = [sluice_binary, "index", docs, "--out", "x.index"]
    with subprocess.Popen(
        command, env=os.environ | {"PATH": f"{Path.cwd()}:{os.environ['PATH']}"}
    ) as first:
        while not Path("begun").exists():
            assert first.poll() is None
            time.sleep(0.01)
        assert [hit["text"] for hit in search("old new")] == ["old"]
        first.kill()
    assert Path("x.index").read_bytes() == whole
    updates = [subprocess.Popen(command) for _ in range(3)]
    assert [update.wait() for update in updates] == [0, 0, 0]
    assert (search("old"), len(search("last"))) == ([], 1)
    assert list(Path().glob(".*")) == []


def test_a_query_is_only_text(docs, index, search):
    (docs / "a").write_text("cats and dogs")
    index()
    for query in ['"cats', "NOT cats", "-cats*", "cats'); DROP TABLE terms; --", "dogs:(%_"]:
        assert len(search(query)) == 1
    assert search("?!") == []


def test_hybrid_embeds_once_and_keeps_up(sluice, docs, index, search, encoders):
    for name in "abc":
        (docs / name).write_text(f"text {name}")
    index()
    first = sluice("search", "x.index", "nothing alike", "--memory", "hybrid", *encoders)
    assert "Adding embeddings" in first.stderr
    (docs / "a").unlink()
    (docs / "d").write_text("more")
    index()
    again = sluice(
        "search", "x.index", "nothing alike", "--memory", "hybrid", *encoders[2:], "--json"
    )
    hits = json.loads(again.stdout)["hits"]
    assert (again.stderr, sorted(hit["path"] for hit in hits)) == (
        "",
        ["docs/b", "docs/c", "docs/d"],
    )
    assert hits == sorted(hits, key=lambda hit: -hit["score"])
    index(docs, "--memory", "bm25")
    assert "Adding" in sluice("search", "x.index", "a", "--memory", "hybrid", *encoders).stderr


@pytest.mark.real_model
def test_hybrid_finds_what_shares_no_word(docs, index, search):
    for name, text in enumerate(
        ["Physicians prescribe antibiotics.", "Stocks fell.", "Rain is due."]
    ):
        (docs / str(name)).write_text(text)
    index(docs, "--memory", "hybrid")
    assert search("doctor gives medicine") == []
    assert search("doctor gives medicine", "--memory", "hybrid")[0]["path"] == "docs/0"


def test_the_stored_index_still_opens(docs, index, search):
    shutil.copy(ROOT / "tests" / "stored" / "index-1", "x.index")
    hits = search("lighthouse keepers")
    assert [(Path(hit["path"]).name, hit["start_line"], hit["text"]) for hit in hits] == [
        ("coast.md", 2, "The lighthouse keeper rows ashore.")
    ]
    assert len(search("東京")) == 1


def test_mistakes_are_named_and_cost_nothing(refusal, docs, index):
    Path("essay.txt").write_text("My only copy. " * 100)
    assert "not an index" in refusal("index", docs, "--out", "essay.txt")
    assert Path("essay.txt").read_text() == "My only copy. " * 100
    assert "not a file or a folder" in refusal("index", "missing", "--out", "x.index")
    assert "must name a file" in refusal("index", docs, "--out", docs)
    assert "Cannot write" in refusal("index", docs, "--out", "no/x.index")
    assert "sluice index" in refusal("search", "x.index", "word")
    index("essay.txt")
    assert "empty" in refusal("search", "x.index", " ", status=2)
    for change, words in [
        ("UPDATE terms SET postings = x'7F01'", "damaged"),
        ("PRAGMA user_version = 2", "version 2"),
    ]:
        with closing(sqlite3.connect("x.index", isolation_level=None)) as database:
            database.execute(change)
        assert words in refusal("search", "x.index", "copy")


def test_an_encoder_that_would_not_be_used_is_refused(refusal):
    for command in (
        "search my.index words --embedder any",
        "search my.index words --reranker any",
        "index docs --out my.index --memory bm25 --embedder any",
    ):
        assert "needs --memory hybrid" in refusal(*command.split(), status=2)


@pytest.mark.parametrize("number", ["2e57", "-1", "4294967301"])
@pytest.mark.parametrize("field", ['"a":5', '"max_input_chars_per_word":100'])
def test_an_encoder_with_a_wild_number_is_refused(refusal, docs, encoders, field, number):
    path = shutil.copytree(encoders[1], Path("embedder")) / "tokenizer.json"
    path.write_text(path.read_text().replace(field, f"{field.split(':')[0]}:{number}"))
    (docs / "a.txt").write_text("A word.")
    flags = ("--out", "x.index", "--memory", "hybrid", "--embedder", "embedder")
    assert "not a whole number" in refusal("index", docs, *flags)
