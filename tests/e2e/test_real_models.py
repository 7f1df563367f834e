"""Pretrained models, against tests/golden/make_real_models.py."""

import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.real_model

ROOT = Path(__file__).resolve().parents[2]
GOLDEN = json.loads((ROOT / "tests" / "data" / "real_models.json").read_text())
TEXT = (ROOT / "LICENSE").read_text()
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXACT = ("--quant", "f32", "--kv", "f32")


def assert_matches(got, expected):
    assert got["prompt_tokens"] == expected["prompt_tokens"]
    assert got["tokens"] == expected["tokens"]
    assert got["logprobs"] == pytest.approx(expected["logprobs"], abs=1e-3)


@pytest.mark.parametrize("name", GOLDEN)
def test_a_long_text_continues_as_in_transformers(answer, hub_model, name):
    prompt = TEXT[: GOLDEN[name]["characters"]]
    got = answer(hub_model(name), "--raw", prompt, "--max-tokens", 24, *EXACT)
    assert_matches(got, GOLDEN[name]["raw"])


def test_a_hub_name_answers_as_in_transformers(answer, hub_model):
    hub_model(SMOL)
    got = answer(SMOL, "Why is the sky blue?", "--max-tokens", 24, *EXACT)
    assert_matches(got, GOLDEN[SMOL]["chat"])


def perplexity(sluice, model, *flags):
    args = ("eval", "perplexity", model, "--file", "-", "--context", 128, "--json", *flags)
    return json.loads(sluice(*args, stdin=TEXT[:2000]).stdout)


@pytest.mark.parametrize("name", GOLDEN)
def test_perplexity_is_that_of_transformers(sluice, hub_model, name):
    got = perplexity(sluice, hub_model(name), *EXACT)["perplexity"]
    assert got == pytest.approx(GOLDEN[name]["perplexity"], rel=1e-3)


def test_fewer_bits_diverge_more_but_not_far(sluice, hub_model):
    kl = [
        perplexity(sluice, hub_model(SMOL), "--quant", quant, "--against", "f32")["kl"]
        for quant in ("f16", "q8_0", "q4_k_m", "q4_0")
    ]
    assert kl == sorted(kl)
    assert kl[0] < 1e-4 and kl[1] < 0.01 and kl[3] < 0.4


@pytest.mark.parametrize("tokens", [512, 8192])
def test_memory_is_weights_and_cache_and_under_100_mb(sluice, hub_model, tokens):
    flags = ("--prompt", 512, "--depth", tokens - 2, "--generate", 2, "--repeat", 1, "--json")
    peak = json.loads(sluice("bench", hub_model(SMOL), *flags).stdout)["peak_rss_bytes"]
    weights = 134_515_008 * 34 // 32
    cache = tokens * 30 * 2 * 192 * 2
    assert weights + cache < peak < weights + cache + 100e6
