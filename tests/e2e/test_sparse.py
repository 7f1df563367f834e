"""Sparse prefill and its evaluation, from the command line."""

import json
import random
import shutil
from html.parser import HTMLParser

import pytest

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT = "".join(random.Random(1).choices("abcdefg \n", k=1800))
ROOMY = ("--context", 8192)
SPARSE = ("--prefill", "sparse", "--keep-mass", 0.5)
SHORT_RULER = ("--length", 1400, "--samples", 1, "--tasks", "niah_single_2,vt")


@pytest.fixture
def document(tmp_path):
    (path := tmp_path / "document.txt").write_text(TEXT)
    return path


@pytest.fixture
def ask(answer, models, document):
    def call(name, *flags, question="Why?"):
        return answer(
            models / name,
            "--file",
            document,
            question,
            "--max-tokens",
            4,
            "--temperature",
            0,
            *ROOMY,
            *flags,
        )

    return call


@pytest.fixture
def ruler(sluice, models):
    def call(*flags):
        return json.loads(sluice("eval", "ruler", models / "qwen3_5", *flags, "--json").stdout)

    return call


@pytest.mark.parametrize("name", ["llama", "gemma3", "qwen3_next.gguf"])
def test_tokens_are_dropped_unless_all_the_mass_is_kept(ask, name):
    dense, sparse = ask(name), ask(name, *SPARSE)
    kept = sparse["prefill"]["kept"]
    assert sparse["prefill"]["mode"] == "sparse"
    assert kept[0] == dense["prompt_tokens"] > kept[-1] > 512
    # After its drop layer, this Gemma has only a window, shorter than the end that always survives.
    assert (sparse["logprobs"] == dense["logprobs"]) == (name == "gemma3")
    assert ask(name, "--prefill", "sparse", "--keep-mass", 1)["logprobs"] == dense["logprobs"]
    assert ask(name, *SPARSE, "--chunk", 7, "--threads", 3)["logprobs"] == sparse["logprobs"]


def test_a_short_prompt_is_dense(answer, models):
    got = answer(models / "llama", "Hello", "--max-tokens", 2, *SPARSE)
    assert got["prefill"] == {"mode": "dense", "kept": [got["prompt_tokens"]] * 2}


def test_a_long_question_and_the_system_message_survive(ask):
    flags = ("--prefill", "sparse", "--keep-mass", 0.001, "--system", "s" * 700)
    assert 700 + 900 + 256 < ask("llama", *flags, question="q" * 900)["prefill"]["kept"][-1] < 2100


@pytest.mark.parametrize("name", ["llama", "qwen3_5"])
def test_a_second_question_after_a_restart(ask, name, tmp_path):
    cache = ("--cache-dir", tmp_path / "cache")
    ask(name, *SPARSE, *cache)
    for flags in (SPARSE, ()):
        warm = ask(name, *flags, *cache, question="How so?")
        assert warm["cached_tokens"] > 1700
        assert warm["logprobs"] == ask(name, *flags, question="How so?")["logprobs"]


@pytest.mark.parametrize(
    ("name", "flags", "status", "words"),
    [
        ("llama", ("--prefill", "fast"), 2, "dense, sparse, auto"),
        ("llama", ("--keep-mass", 0.5), 2, "--prefill sparse"),
        ("llama", ("--prefill", "auto", "--keep-mass", 0), 2, "above 0"),
        ("llama", ("--prefill", "auto", "--keep-mass", "nan"), 2, "above 0"),
        ("llama", ("--prefill", "auto", "--keep-mass", "0.5,0.6"), 2, "one number"),
        ("llama", ("--prefill", "auto", "--drop-layers", "0,"), 2, "7,11,15"),
        ("llama", ("--prefill", "auto", "--drop-layers", 2), 1, "0 to 1"),
        ("qwen3_5", ("--prefill", "auto", "--drop-layers", 2), 1, "1, 3"),
        ("mistral", ("--prefill", "sparse"), 1, "dense"),
    ],
)
def test_bad_flags(refusal, models, name, flags, status, words):
    assert words in refusal("run", models / name, "hi", *flags, status=status)


def test_bench_and_perplexity_read_sparsely(sluice, models, document):
    def result(*args):
        return json.loads(sluice(*args, models / "llama", "--file", document, "--json").stdout)

    speed = result("bench", "--prompt", 1500, "--generate", 0, *SPARSE)
    assert speed["prefill"]["kept"][-1] < 1500
    document.write_text(TEXT * 2)
    window = ("eval", "perplexity", "--context", 2400, "--quant", "f32", "--kv", "f32")
    assert result(*window, "--against", "f32")["kl"] == 0
    assert result(*window, "--against", "f32", *SPARSE)["kl"] > 0


def test_ruler_has_eleven_tasks(ruler):
    got = ruler("--length", 900, "--samples", 1)
    assert len(got["tasks"]) == got["samples"] == 11
    assert got["ttft_ms"] > 0 and got["interval"][0] <= got["score"] < got["interval"][1]


def test_ruler_compares_settings(ruler):
    got = ruler(*SHORT_RULER, "--prefill", "sparse", "--keep-mass", "0.3,1")
    assert got["kl"] > 1e-4 > abs(got["curve"][0]["kl"])
    assert got["cache_bytes"] < got["baseline"]["cache_bytes"] == got["curve"][0]["cache_bytes"]
    assert ruler(*SHORT_RULER, "--quant", "q4_0", "--against", "f32")["kl"] > 1e-4


def test_ruler_resumes_from_a_file_that_was_cut_or_changed(ruler, tmp_path):
    results = tmp_path / "results.jsonl"
    flags = (*SHORT_RULER, *SPARSE, "--against", "dense", "--results", results)
    first = ruler(*flags)
    assert ruler(*flags) == first
    results.write_text(results.read_text().replace('"answer":"', '"answer":"x', 1)[:-20])
    assert ruler(*flags)["kl"] == first["kl"]
    assert len(results.read_text().splitlines()) == 1 + 4 + 2
    assert ruler(*flags, "--kv", "f32")["ttft_ms"] != first["ttft_ms"]


def test_results_of_format_1_still_open(ruler, models, tmp_path):
    stored = models.parents[1] / "stored" / "ruler-1.jsonl"
    results = shutil.copy(stored, tmp_path)
    got = ruler(
        "--length", 400, "--samples", 1, "--tasks", "fwe", "--threads", 1, "--results", results
    )
    assert got["ttft_ms"] == json.loads(stored.read_text().splitlines()[1])["attempt"]["ttft_ms"]


def test_ruler_refuses_before_it_works(refusal, models, document, tmp_path):
    def message(*flags, status=1):
        return refusal("eval", "ruler", models / "llama", "--tasks", "vt", *flags, status=status)

    assert "another file" in message("--results", document)
    assert "overwrite" in message("--haystack", document, "--report", document)
    assert "overwrite" in message("--results", tmp_path / "new", "--report", tmp_path / "new")
    assert document.read_text() == TEXT
    assert "changes nothing" in message("--against", "dense", status=2)
    assert "--prefill sparse" in message("--keep-mass", 0.5, "--against", "f32", status=2)
    assert "Cannot write" in message("--report", tmp_path / "no" / "page.html")
    assert "too short" in message("--length", 50)
    assert "--against" in message("--against", "quant=q3", status=2)
    assert "niah_single_1" in refusal("eval", "ruler", "any", "--tasks", "qa_1", status=2)


class Tags(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.names, self.text = [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.names.append(tag)

    def handle_data(self, data):
        self.text += data


def test_reports_have_charts_and_keep_text_as_text(sluice, ruler, models, document, tmp_path):
    page = tmp_path / "page.html"
    document.write_text("A <script>alert(1)</script> & more. " * 50)
    ruler(*SHORT_RULER, *SPARSE, "--haystack", document, "--report", page)
    tags = Tags(page)
    assert (tags.names.count("svg"), tags.names.count("details")) == (2, 2 * 4)
    assert "dropped at layer 1" in tags.text and "50 or less on niah_single_2, vt" in tags.text
    assert "script" not in tags.names and "<script>alert(1)</script> & more" in tags.text
    for command in (("perplexity", "--file"), ("layers", "--length", 1200, "--haystack")):
        sluice("eval", *command, document, models / "qwen3_5", "--report", page)
        assert Tags(page).names.count("svg") == 1


def test_what_would_measure_nothing_is_not_reported(sluice, refusal, models, document):
    model = models / "qwen3_5"
    assert "2,048" in refusal("eval", "perplexity", model, "--file", document, *SPARSE)
    survey = ("--haystack", document, "--length", 2400)
    assert "Raise --samples" in sluice("eval", "layers", model, *survey, "--samples", 3).stdout
    assert "no layer" in refusal("eval", "layers", models / "mistral", *survey)


@pytest.mark.real_model
def test_a_real_model_finds_a_needle_with_most_tokens_dropped(sluice, hub_model):
    flags = ("--length", 3000, "--samples", 2, "--tasks", "niah_single_2", "--prefill", "sparse")
    got = json.loads(sluice("eval", "ruler", hub_model(SMOL), *flags, "--json").stdout)
    assert got["score"] == 100 and got["kept"][-1] < 1500
