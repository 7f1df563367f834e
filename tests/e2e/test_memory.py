"""--memory, and `sluice profile`."""

import json
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data" / "memory"
BASE = DATA / "base"
LICENCE = ROOT / "LICENSE"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STEPS = ("prepare", "score", "select", "apply", "model")
SHORT = ("--max-tokens", 4)
QUESTION = "What about trademarks?"


def test_segments_answer_as_pytorch_does(answer):
    expected = json.loads((DATA / "expected.json").read_text())["segments"]
    flags = ("--memory", "segments", "--memory-weights", DATA / "segments", "--context", 80)
    got = answer(
        BASE, "--raw", expected["text"], *flags, "--max-tokens", 6, "--quant", "f32", "--kv", "f32"
    )
    assert got["tokens"] == expected["tokens"]
    assert got["logprobs"] == pytest.approx(expected["logprobs"], abs=1e-3)


@pytest.mark.parametrize("method", ["gate", "indexer", "segments", "fast-weights"])
def test_a_trained_method_never_runs_without_its_weights(refusal, method):
    assert "trained" in refusal("run", BASE, "Hi", "--memory", method)


def test_weights_for_another_model_are_refused(refusal, models):
    flags = ("--memory", "gate", "--memory-weights", DATA / "gate")
    assert "in the shape" in refusal("run", models / "qwen3", "Hi", *flags)


@pytest.mark.parametrize(
    "flags",
    [
        "--memory all",
        "--budget 512",
        "--memory pages --budget 100",
        "--memory bm25",
        "--retrieve flare",
        "--memory auto --retrieve often",
        "--memory notes --index x",
        "--memory pages --memory-weights x",
    ],
)
def test_flags_that_would_do_nothing_are_refused(refusal, flags):
    refusal("run", BASE, "Hi", *flags.split(), status=2)


def test_pages_are_planned_benchmarked_and_evaluated(sluice):
    def result(*args):
        return json.loads(sluice(*args, "--json").stdout)

    deep = (BASE, "--depth", 30000, "--prompt", 0, "--generate", 2)
    full, pages = (
        result("plan", *deep, "--hardware", "rpi5", "--memory", m) for m in ("full", "pages")
    )
    assert pages["decode_tokens_per_s"] > 1.5 * full["decode_tokens_per_s"]
    assert pages["kv_bytes"] > full["kv_bytes"]
    assert result("bench", *deep, "--memory", "pages", "--batch", 2)["decode_tokens_per_s"] > 0
    ruler = ("eval", "ruler", BASE, "--length", 1000, "--samples", 1, "--tasks", "niah_single_1")
    covered, narrow = (
        result(*ruler, "--memory", "pages", "--budget", n, "--against", "dense")
        for n in (2048, 256)
    )
    assert covered["kl"] < 1e-6 < narrow["kl"]


def test_deepseek_is_planned_from_its_fp8_config(sluice, copy_model, refusal):
    folder = copy_model("llama")
    config = {"model_type": "deepseek_v32", "quantization_config": {"quant_method": "fp8"}}
    (folder / "config.json").write_text(json.dumps(config))
    assert 670e9 < json.loads(sluice("plan", folder, "--json").stdout)["parameters"] < 673e9
    assert "quantization_config" in refusal("run", folder, "Hi")


@pytest.mark.parametrize("trigger", ["once", "sentence", "flare", "dragin"])
@pytest.mark.parametrize("method", ["bm25", "hybrid"])
def test_an_answer_has_sources_and_does_not_depend_on_threads(answer, encoders, method, trigger):
    flags = (
        "--file",
        LICENCE,
        "--memory",
        method,
        "--retrieve",
        trigger,
        "--context",
        4096,
        *encoders,
    )
    one, three = (
        answer(BASE, QUESTION, *flags, "--max-tokens", 80, "--threads", n) for n in (1, 3)
    )
    assert (one["logprobs"], one["sources"]) == (three["logprobs"], three["sources"])
    assert (one["memory"], len(one["tokens"])) == (method, 80)
    assert method == "hybrid" or "Trademarks" in one["sources"][0]["text"]


def test_sources_follow_the_answer(sluice, tmp_path, pdf):
    (tmp_path / "a.pdf").write_bytes(pdf("Nothing", "All about trademarks"))
    sluice("index", tmp_path / "a.pdf", "--out", tmp_path / "x")
    result = sluice("run", BASE, QUESTION, "--index", tmp_path / "x", *SHORT)
    assert result.stdout.endswith(f"Sources:\n[1] {tmp_path}/a.pdf, page 2\n")
    assert (
        "No passage matches"
        in sluice("run", BASE, "zebra", "--index", tmp_path / "x", *SHORT).stderr
    )


def test_question_words_do_not_outweigh_the_topic(answer, tmp_path):
    (tmp_path / "chatty.txt").write_text("How do I know? I do wonder how.")
    (tmp_path / "clock.txt").write_text("Set the timezone with tzdata.")
    for question, source in {"How do I set the timezone?": "clock", "How do I?": "chatty"}.items():
        got = answer(BASE, "--file", tmp_path, "--memory", "bm25", question, *SHORT)
        assert [Path(one["path"]).stem for one in got["sources"]] == [source]


def test_an_empty_file_and_thinking_that_cannot_be_had_get_notes(sluice, copy_model, tmp_path):
    model = copy_model("llama")
    tokenizer = model / "tokenizer.json"
    tokenizer.write_text(tokenizer.read_text().replace("think>", "other>"))
    (tmp_path / "a.txt").touch()
    notes = sluice("run", model, "Hi", "--file", tmp_path / "a.txt", "--think", "on", *SHORT).stderr
    assert "a.txt is empty" in notes and "no thinking mode" in notes


def test_tokenize_reads_documents_as_run_does(sluice, tmp_path, pdf):
    (tmp_path / "a.pdf").write_bytes(pdf("A heron"))
    (tmp_path / "a.html").write_text("<p>A <b>heron</b></p>")
    for path in tmp_path.glob("a.*"):
        got = json.loads(sluice("tokenize", BASE, "--file", path, "--json").stdout)
        assert got["text"].strip() == "A heron"


def test_a_folder_is_read_whole_with_its_names(sluice, answer, tmp_path, pdf):
    (tmp_path / "a.html").write_text("<p>One</p>")
    (tmp_path / "b.pdf").write_bytes(pdf("Two"))
    (tmp_path / "c.bin").write_bytes(b"\0")
    result = sluice("run", BASE, "Why?", "--file", tmp_path, "--memory", "auto", "--json", *SHORT)
    assert "c.bin is not" in result.stderr
    assert "the whole text" in result.stderr
    typed = f"File: {tmp_path}/a.html\nOne\n\nFile: {tmp_path}/b.pdf\nTwo\n\n\nWhy?"
    assert json.loads(result.stdout)["logprobs"] == answer(BASE, typed, *SHORT)["logprobs"]


def test_auto_retrieves_what_would_not_fit(sluice, refusal, answer):
    assert "--memory auto" in refusal("run", BASE, QUESTION, "--file", LICENCE)
    note = sluice("run", BASE, QUESTION, "--file", LICENCE, "--memory", "auto", *SHORT).stderr
    assert "bm25" in note
    assert "--memory notes" in note
    piped = answer(BASE, "--memory", "auto", *SHORT, stdin=LICENCE.read_text() + QUESTION)
    assert "trademarks" in piped["sources"][0]["text"].lower()


def test_a_pasted_text_gives_its_question_and_an_unmatched_one_its_start(sluice, answer, tmp_path):
    (tmp_path / "a.txt").write_text("Other words")
    sluice("index", tmp_path / "a.txt", "--out", tmp_path / "x")
    pasted = f"{LICENCE.read_text()}\n{QUESTION}\nThanks"
    result = sluice("run", BASE, pasted, "--index", tmp_path / "x", *SHORT)
    assert f"taken to be: {QUESTION}\n" in result.stderr
    unmatched = answer(BASE, "Zebras?", "--file", LICENCE, "--memory", "bm25", *SHORT)
    assert "Apache License" in unmatched["sources"][0]["text"]


def test_notes_skip_all_of_a_file_that_goes_bad_late(answer, refusal, tmp_path):
    (tmp_path / "a").write_text("Good words")
    flags = (BASE, "Why?", "--file", tmp_path, "--memory", "notes", "--budget", 4, *SHORT)
    expected = answer(*flags)["logprobs"]
    (tmp_path / "b").write_bytes(b"word " * 30000 + b"\xe9")
    assert answer(*flags)["logprobs"] == expected
    assert "overwrite" in refusal("profile", *flags, "--trace", tmp_path / "a")


def test_auto_retrieves_what_would_take_long(sluice, tmp_path):
    (tmp_path / "long").write_text(LICENCE.read_text() * 80)
    flags = ("--file", tmp_path / "long", "--memory", "auto", "--context", 1000000)
    assert "would take about" in sluice("run", BASE, QUESTION, *flags, *SHORT).stderr


def test_notes_read_all_of_a_stream_that_is_longer_than_the_context(sluice, tmp_path):
    def applied(*flags, stdin=""):
        command = ("profile", BASE, "Why?", "--memory", "notes", "--budget", 2, "--json", *SHORT)
        result = json.loads(sluice(*command, *flags, stdin=stdin).stdout)
        return result["steps"]["apply"]["flops"], result["logprobs"]

    # Pieces of the stream end within characters, and between CR and LF.
    text = "".join(f"{i} 東京\n" for i in range(6000))
    (tmp_path / "text").write_text(text)
    flops, logprobs = applied("--file", tmp_path / "text")
    assert applied("--file", "-", stdin="\ufeff" + text.replace("\n", "\r\n")) == (flops, logprobs)
    assert flops / applied("--file", "-", stdin=text[: len(text) // 8])[0] == pytest.approx(
        8, rel=0.2
    )


@pytest.mark.parametrize(
    ("flags", "idle"),
    [
        ((), STEPS[:4]),
        (("--memory", "pages", "--budget", 256), ()),
        (("--memory", "gate", "--memory-weights", DATA / "gate"), ()),
        (("--memory", "segments", "--memory-weights", DATA / "segments"), ()),
        (("--memory", "fast-weights", "--memory-weights", DATA / "fast-weights"), ("select",)),
        (("--memory", "bm25"), ()),
        (("--memory", "notes"), ("score", "select")),
    ],
)
def test_a_profile_accounts_for_all_the_time_and_changes_no_bit(
    sluice, answer, tmp_path, flags, idle
):
    (tmp_path / "text").write_text(LICENCE.read_text()[:600])
    run = (BASE, "Which license?", "--file", tmp_path / "text", *SHORT, *flags)
    files = ("--trace", tmp_path / "trace", "--report", tmp_path / "report")
    result = json.loads(sluice("profile", *run, *files, "--json").stdout)
    assert result["logprobs"] == answer(*run)["logprobs"]
    steps = result["steps"]
    assert tuple(step for step in STEPS if steps[step]["bytes"] == 0) == idle
    assert sum(step["ms"] for step in steps.values()) == pytest.approx(result["total_ms"])
    spans = [
        e for e in json.loads((tmp_path / "trace").read_text())["traceEvents"] if e["ph"] == "X"
    ]
    assert all(a["ts"] + a["dur"] <= b["ts"] + 0.01 for a, b in zip(spans, spans[1:], strict=False))
    assert sum(e["args"]["flops"] for e in spans) == pytest.approx(
        sum(s["flops"] for s in steps.values()), rel=1e-4
    )
    assert "<svg" in (tmp_path / "report").read_text()


def test_a_profile_counts_the_work_of_attention_and_of_products(sluice):
    command = (
        "profile",
        BASE,
        "--depth",
        6399,
        "--max-tokens",
        1,
        "--memory",
        "pages",
        "--budget",
        640,
    )
    ops = {
        (op["op"], op["step"]): op for op in json.loads(sluice(*command, "--json").stdout)["ops"]
    }
    # Two layers each, 4 heads of 16 values, and two KV heads at 2 bytes a value.
    assert ops["attention", "model"]["flops"] == 2 * 6400 * 4 * 16 * 4
    assert ops["attention", "apply"]["bytes"] == 2 * 640 * 2 * 16 * 2 * 2
    assert ops["head", "model"]["flops"] == 2 * 272 * 32
    assert "FLOP/byte" in sluice(*command).stdout


def test_the_example_answers_from_its_own_method(sluice_binary):
    command = [sluice_binary.parent / "nucleus", BASE, LICENCE, "trade names, service marks"]
    assert (
        "LICENSE:"
        in subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    )


@pytest.mark.real_model
def test_a_real_model_answers_from_a_folder(answer, tmp_path):
    (tmp_path / "licence.txt").write_text(LICENCE.read_text())
    (tmp_path / "ferry.md").write_text("The ferry to Ostrava Island leaves from pier 47.\n")
    got = answer(
        SMOL,
        "Which pier does the ferry leave from?",
        "--file",
        tmp_path,
        "--memory",
        "bm25",
        "--max-tokens",
        40,
    )
    assert "47" in got["text"]
    assert got["sources"][0]["path"].endswith("ferry.md")
