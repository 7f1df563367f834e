"""`sluice plan` and `sluice calibrate`."""

import csv
import io
import json
import math
import re
import shlex
from pathlib import Path

import gguf
import pytest
from safetensors import safe_open

from configs import CONFIGS, write_config
from fake_hub import MODELS, REPO, FakeHub, model_files

STORED = Path(__file__).parents[1] / "stored"
KEYS = ("parameters", "weight_bytes", "kv_bytes", "peak_bytes", "ttft_ms", "joules_per_token")
RATES = ("prefill_tokens_per_s", "decode_tokens_per_s")


@pytest.fixture(autouse=True)
def uncalibrated(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def plan(sluice):
    return lambda *args, **kwargs: json.loads(sluice("plan", *args, "--json", **kwargs).stdout)


@pytest.fixture
def config(tmp_path):
    return lambda model: write_config(model, tmp_path)


# As the Hub counts them in the models' own checkpoints, a tied head once.
@pytest.mark.parametrize(
    ("model", "count"),
    [
        ("SmolLM2-135M", 134_515_008),
        ("TinyLlama-1.1B", 1_100_048_384),
        ("Llama-3.2-1B", 1_235_814_400),
        ("Llama-3.1-8B", 8_030_261_248),
        ("Qwen2.5-0.5B", 494_032_768),
        ("R1-Distill-1.5B", 1_777_088_000),
        ("Qwen3-0.6B", 596_049_920),
        ("Gemma-3-270M", 268_098_176),
        ("Gemma-3-1B", 999_885_952),
        ("GPT-2-medium", 354_823_168),
    ],
)
def test_parameters_of_real_models(plan, config, model, count):
    assert plan(config(model))["parameters"] == count


@pytest.mark.parametrize("name", ["llama", "qwen2", "qwen3_moe", "qwen3_next", "gpt2"])
def test_parameters_are_those_that_transformers_saved(plan, name):
    with safe_open(MODELS / name / "model.safetensors", "numpy") as file:
        count = sum(math.prod(file.get_slice(key).get_shape()) for key in file.keys())  # noqa: SIM118
    assert plan(MODELS / name)["parameters"] == count


def test_a_gguf_keeps_its_own_formats(plan):
    stored = sum(tensor.n_bytes for tensor in gguf.GGUFReader(MODELS / "qwen3.gguf").tensors)
    found = plan(MODELS / "qwen3.gguf")
    assert found["quant"] == "as stored"
    assert found["weight_bytes"] == pytest.approx(stored, rel=0.03)


def test_the_papers_figures(plan, tmp_path):
    path = tmp_path / "paper"
    sizes = {"num_hidden_layers": 24, "hidden_size": 2048, "intermediate_size": 8192}
    path.write_text(json.dumps({"model_type": "llama", "vocab_size": 50257, **sizes}))
    devices = "rpi4,rpi5,jetson-orin-nano-super"
    plans = plan(path, "--method=edgeprofiler", "--hardware", devices, "--quant=f32,q8_0")["plans"]
    seconds = [round(found["ttft_ms"] / 1000, 4) for found in plans]
    assert seconds == [15.4484, 3.8621, 15.0453, 3.7613, 4.2197, 1.0549]
    assert [round(found["joules_per_token"], 4) for found in plans[:2]] == [6.0689, 1.5192]
    assert plans[0]["flops_per_token"] == 2_617_688_064


def test_the_cache_and_the_arithmetic_by_hand(plan, config):
    found = plan(config("Llama-3.2-1B"), "--depth=8128", "--generate=64", "--batch=3")
    assert found["kv_bytes"] == 3 * 8192 * 16 * 2 * 8 * 64 * 2
    norms = 33 * 2048
    attention = 16 * 4 * 2048 * (8128 + 32.5)
    assert found["flops_per_token"] == 2 * (found["parameters"] - norms) + attention


def test_zero_skips_a_phase_and_depth_ignores_the_prompt(plan, config):
    model = config("Qwen3-0.6B")
    decoding = plan(model, "--prompt=0", "--depth=4096")
    assert decoding["ttft_ms"] == decoding["prefill_tokens_per_s"] == 0
    assert decoding[RATES[1]] == plan(model, "--prompt=9000", "--depth=4096")[RATES[1]]
    assert plan(model, "--generate=0")[RATES[1]] == 0


@pytest.mark.real_model
@pytest.mark.parametrize("flags", [["--prompt=600"], ["--prompt=0", "--depth=3000", "--batch=3"]])
def test_peak_memory_is_that_of_bench(sluice, plan, config, flags):
    args = [config("SmolLM2-135M"), "--generate=2", *flags]
    bench = json.loads(sluice("bench", *args, "--random-weights", "--repeat=1", "--json").stdout)
    assert plan(*args)["peak_bytes"] == pytest.approx(bench["peak_rss_bytes"], rel=0.05)


def test_run_takes_the_largest_context_of_the_plan_and_no_more(sluice, refusal, plan, copy_model):
    args = [copy_model("qwen3", max_position_embeddings=10**6), "--memory-limit=80MiB"]
    largest = plan(*args)["largest_context"]
    sluice("run", *args, "hi", "--max-tokens=1", "--context", largest)
    assert f"use --context {largest}" in refusal("run", *args, "hi", "--context", largest + 1)
    assert not plan(*args, "--context", largest + 1)["fits"]


@pytest.mark.parametrize(
    ("model", "flags", "ways"),
    [
        (
            "Llama-3.1-8B",
            ["--hardware=rpi5:8GB"],
            ["--quant q4_k_m", "--hardware rpi5:16GB", "--ranks 2"],
        ),
        (
            "Llama-3.2-1B",
            ["--hardware=rpi5", "--context=100000"],
            ["--kv q8_0", "--hardware rpi5:8GB", "--ranks 2"],
        ),
        ("Qwen2.5-14B", ["--hardware=rpi5", "--quant=f16"], ["--hardware rpi5:16GB --quant q8_0"]),
        (
            "Qwen3-0.6B",
            ["--hardware=rtx3060", "--depth=8000", "--batch=64"],
            ["--batch 12", "--ranks 8"],
        ),
    ],
)
def test_what_is_said_to_fit_does(sluice, plan, config, model, flags, ways):
    found = plan(config(model), *flags)
    assert not found["fits"]
    assert all(found[key] > 0 for key in KEYS + RATES)
    assert [way for way in found["would_fit"] if way.startswith("--")] == ways
    for way in ways:
        kept = [flag for flag in flags if flag.split("=")[0] not in way]
        assert plan(config(model), *kept, *way.split())["fits"]
    assert ". What would: " in sluice("plan", config(model), *flags).stdout


def test_the_memory_that_is_said_to_be_enough_is(plan, config):
    model = config("Qwen2.5-14B")
    [size] = [way for way in plan(model, "--memory-limit=1GiB")["would_fit"] if "GiB" in way]
    assert plan(model, "--memory-limit", size.split()[0] + "GiB")["fits"]


def test_a_comparison_survives_a_model_that_cannot_be_planned(sluice, config, tmp_path):
    done = sluice("plan", tmp_path / "missing.json", config("Qwen3-0.6B"), "--json", status=1)
    assert "missing.json is left out" in done.stderr
    assert len(json.loads(done.stdout)["plans"]) == 1


def test_a_smaller_model_is_named_where_nothing_else_helps(plan, config):
    ways = plan(config("Qwen2.5-14B"), "--hardware=rpi4")["would_fit"]
    assert ways[-1].startswith("a smaller model, such as ")


def test_a_table_of_positions_does_not_stretch(plan, config):
    found = plan(config("GPT-2-medium"), "--prompt=2000")
    assert (found["fits"], found["would_fit"]) == (
        False,
        ["1,024 tokens of prompt and answer together"],
    )


def test_sparse_prefill_at_a_stated_rate(sluice, plan, config):
    args = [config("Qwen3-0.6B"), "--prompt=8704", "--hardware=rpi5"]
    sparse = [*args, "--prefill=sparse", "--drop-layers=9,19", "--keep-rate"]
    found = plan(*sparse, 0.25)
    assert [found["prefill"]["kept"][layer] for layer in (9, 10, 20)] == [8704, 2560, 1024]
    assert found["ttft_ms"] < 0.5 * plan(*args)["ttft_ms"] < 0.5 * plan(*sparse, 1)["ttft_ms"]
    modes = [plan(*args, "--prefill=auto", "--keep-rate", rate)["prefill"] for rate in (0.1, 0.99)]
    assert [mode["mode"] for mode in modes] == ["sparse", "dense"]
    assert "keep 25%" in sluice("plan", *sparse, 0.25).stdout


def test_a_plan_says_whose_speed_it_is(sluice, plan, config):
    model = config("SmolLM2-135M")
    text = sluice("plan", model, "--hardware=m4").stdout
    assert "typical engine" in text and "Sluice cannot run on this device" in text
    assert "Sluice cannot" not in sluice("plan", model, "--hardware=desktop-ddr5").stdout
    assert not plan(model, "--hardware=u55c")["sluice_runs"]
    assert "Run `sluice calibrate`" in sluice("plan", model).stdout


def test_lists_give_a_table_and_csv_that_keeps_text_as_text(sluice, plan, config, monkeypatch):
    first = config("SmolLM2-135M")
    monkeypatch.chdir(first.parent)
    odd = first.rename('=1+1,"x".json')
    args = [odd, config("Qwen3-0.6B"), "--hardware=rpi5,m1", "--quant=q8_0", "--quant=q4_0"]
    plans = plan(*args)["plans"]
    rows = list(csv.DictReader(io.StringIO(sluice("plan", *args, "--csv").stdout)))
    assert len(rows) == 8
    assert rows[0]["model"] == f"'{odd}"
    assert [float(row["ttft_ms"]) for row in rows] == [found["ttft_ms"] for found in plans]
    assert (
        len(re.findall(r" (rpi5|m1) \([48].0 GiB\) +q[48]_0 ", sluice("plan", *args).stdout)) == 8
    )


@pytest.mark.parametrize("device", ["rpi4", "rpi5:16GB", "m4", "rtx4090"])
def test_the_ranking_puts_the_largest_that_suits_first(sluice, plan, device):
    models = plan("--hardware", device, "--min-speed=5")["models"]
    suitable = [model for model in models if model["suitable"]]
    assert suitable and suitable == models[: len(suitable)]
    assert suitable == sorted(suitable, key=lambda model: -model["parameters"])
    for model in models:
        has_room = model["needed_bytes"] <= 0.8 * model["usable_bytes"]
        assert model["suitable"] == (has_room and model["decode_tokens_per_s"] >= 5)
        assert shlex.split(model["command"]) == ["sluice", "run", model["model"]]
    text = sluice("plan", "--hardware", device, "--min-speed=5").stdout
    assert text.endswith(f"{models[0]['model']}\n")
    assert ("on another engine" in text) == (not models[0]["sluice_runs"])


def test_the_ranking_says_when_none_suits(sluice):
    assert "Lower --min-speed" in sluice("plan", "--hardware=rpi4", "--min-speed=999").stdout
    assert "trained on fewer" in sluice("plan", "--hardware=h100", "--context=50000").stdout
    assert "needs more memory" in sluice("plan", "--memory-limit=64MiB").stdout


@pytest.mark.real_model
def test_a_shipped_shape_is_the_real_one(plan, hub_model):
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    folder = hub_model(name)
    [shipped] = [model for model in plan()["models"] if model["model"] == name]
    real = plan(folder, "--context=4096")
    assert [shipped[key] for key in KEYS] == [real[key] for key in KEYS]
    size = (folder / "model.safetensors").stat().st_size
    assert shipped["download_bytes"] == pytest.approx(size, rel=0.01)


def test_no_weights_come_from_the_hub(plan, tmp_path):
    with FakeHub(tmp_path) as hub:
        hub.publish(model_files() | {"tiny-Q4_0.gguf": (MODELS / "qwen3.gguf").read_bytes()})
        assert plan(REPO, env=hub.env)["parameters"] == plan(MODELS / "llama")["parameters"]
        assert {r.file for r in hub.requests if r.kind in ("peek", "download")} == {"config.json"}
        assert plan(f"{REPO}:Q4_0", env=hub.env)["quant"] == "as stored"
        assert {r.file for r in hub.requests if r.kind == "download"} == {"config.json"}


def test_the_report_has_its_charts_and_keeps_text_as_text(sluice, config, tmp_path):
    device = tmp_path / "box.json"
    rates = {"memory": "1 GiB", "bandwidth": "9 GB/s", "compute": "90 GFLOP/s"}
    device.write_text(json.dumps(rates | {"name": "<script>"}))
    report = tmp_path / "plan.html"
    sluice("plan", config("Qwen3.5-2B"), "--hardware", device, "--report", report)
    page = report.read_text()
    for part in ("Roofline", "Time by op", "Memory against context", "q4_k_m", "recurrence"):
        assert part in page
    assert page.count("<svg") == 2
    assert not re.search(r"<script|https?:|\bnan\b|\binf\b", page)


def test_every_shape_has_finite_figures_on_every_device(sluice, plan, config):
    devices = re.search(r"or (.*?); :8GB", sluice("plan", "--help").stdout)[1].replace(" ", "")
    plans = plan(*map(config, CONFIGS), "--hardware", f"this,{devices}")["plans"]
    assert len(plans) == 17 * len(CONFIGS)
    assert all(found[key] > 0 for found in plans for key in KEYS + RATES)


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--hardware=rpi9"], 1, "choose from this, a100"),
        (["--hardware=this:8GB"], 1, "--memory-limit"),
        (["--min-speed=5"], 2, "for the ranking"),
        (["--quant=q8_0,q3"], 2, '"q3"'),
        (["--method=magic"], 2, "sluice or edgeprofiler"),
        (["--keep-rate=0.5"], 2, "needs --prefill sparse"),
        (["--prompt=0", "--generate=0"], 2, "nothing to plan"),
        (["--prompt=900", "--context=800"], 2, "needs 900 tokens"),
        (["--json", "--csv"], 2, "one of"),
        (["--report", MODELS / "llama" / "missing" / "x.html"], 1, "Cannot write"),
    ],
)
def test_mistakes(refusal, flags, status, words):
    assert words in refusal("plan", MODELS / "llama", *flags, status=status)


def test_a_stored_description_still_opens(plan, config):
    found = plan(config("Qwen3-0.6B"), "--hardware", STORED / "hardware-1.json")
    assert found["engine"] == "sluice"
    assert found["decode_step"]["bytes"] / 34.9e6 < found["decode_step"]["ms"] < 50


def test_calibration_is_saved_and_used(sluice, refusal, plan, config, tmp_path):
    assert "Cannot write" in refusal("calibrate", "--out", tmp_path / "missing" / "x.json")
    out = tmp_path / "machine.json"
    description = json.loads(sluice("calibrate", "--json", "--out", out).stdout)
    [saved] = (tmp_path / "cache").rglob("*.json*")
    assert description == json.loads(out.read_text()) == json.loads(saved.read_text())
    model = config("Qwen3-0.6B")
    here, there = plan(model), plan(model, "--hardware", out)
    assert [here[key] for key in RATES] == [there[key] for key in RATES]
    assert here["typical_error"] == (0.5 if "Other programs" in description["caveat"] else 0.1)
    assert "is a guess" in plan(model, "--threads=77")["notes"][0]
    saved.write_text("{")
    assert "Run `sluice calibrate`" in refusal("plan", model)


def test_ranks_share_the_memory_and_pay_for_their_link(plan, config):
    def across(ranks, link):
        args = (config("Llama-3.1-8B"), "--hardware", "rpi5:8GB", "--depth", 4096)
        return plan(*args, "--ranks", ranks, "--link", link)

    one, free = across(1, "1Gbit,100us"), across(4, "1PB/s,0s")
    assert (one["fits"], free["fits"]) == (False, True)
    assert 4 * free["weight_bytes"] == pytest.approx(one["weight_bytes"], rel=0.001)
    assert 4 * free["kv_bytes"] == one["kv_bytes"]
    assert [row["ranks"] for row in free["by_ranks"]] == [1, 2, 4]
    for rate in RATES:
        assert free["by_ranks"][0][rate] == one[rate]
        assert 3.5 * one[rate] < free[rate] < 4 * one[rate]
    # Four gathers a layer, the tokens, the batch and the logits.
    exchanges = 4 * 32 + 3
    assert across(4, "1PB/s,1ms")["decode_step"]["ms_by_cause"]["network"] == pytest.approx(
        exchanges, rel=0.001
    )
    sent = 4 * 3 / 4 * (32 * (3 * 4096 + 14336) + 128256)
    slow = across(4, "8Mbit/s,0")
    assert slow["decode_step"]["ms_by_cause"]["network"] == pytest.approx(sent / 800, rel=0.02)
    assert slow["decode_bound"] == "network"
    # Eight KV heads.
    assert across(16, "1e9,0")["kv_bytes"] == across(8, "1e9,0")["kv_bytes"]


def test_a_plan_says_whether_more_machines_help(sluice, refusal, config):
    args = ("plan", config("Qwen3-0.6B"), "--hardware", "desktop-ddr5", "--ranks")
    assert "Decoding is fastest on 1 rank." in sluice(*args, 6, "--link", "100Mbps,1ms").stdout
    assert "Decoding is fastest on 4 ranks." in sluice(*args, 4, "--link", "100Gb/s,2us").stdout
    assert "at most 16 ranks" in refusal(*args, 17)
    for link in ("1Gbit", "fast,1ms", "1Gbit,50", "0,0", "nan,nan", "1Gbit,1ms,1ms"):
        assert "--link must be" in refusal(*args, 2, "--link", link, status=2)
    assert "--ranks needs a MODEL" in refusal("plan", "--ranks", 2, status=2)
