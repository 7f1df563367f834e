"""Pretrained models through their RTL. `scripts/test --only rtl` runs these."""

import json
from pathlib import Path

import pytest

TEXT = (Path(__file__).resolve().parents[3] / "LICENSE").read_text()


@pytest.mark.parametrize("name", ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_a_real_model_writes_eight_tokens_as_in_software(sluice, answer, hub_model, tmp_path, name):
    model = hub_model(name)
    flags = ("--hardware", "kv260", "--quant", "q4_0", "--context", 1024, "--simulate", "--json")
    result = json.loads(sluice("compile", model, *flags, "--out", tmp_path).stdout)
    for cycles in ("prefill_cycles", "token_cycles"):
        assert result["predicted"][cycles] == pytest.approx(result["simulated"][cycles], rel=0.1)

    request = ("--raw", "Once upon a time", "--max-tokens", 8, "--temperature", 0)
    rtl, software = (
        answer(model, *request, "--device", f"{device}:{tmp_path}") for device in ("sim", "emulate")
    )
    assert len(rtl["tokens"]) == 8
    assert (rtl["tokens"], rtl["logprobs"]) == (software["tokens"], software["logprobs"])

    def perplexity(device):
        flags = ("--file", "-", "--context", 256, "--device", f"{device}:{tmp_path}", "--json")
        result = sluice("eval", "perplexity", model, *flags, stdin=TEXT[:6000])
        return json.loads(result.stdout)["perplexity"]

    assert perplexity("emulate") == pytest.approx(perplexity("cpu"), rel=0.03)
