"""`compile --memory`, `--offload` and the planner's placement."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MEMORY = ROOT / "tests" / "data" / "memory"
BASE = MEMORY / "base"
LICENCE = ROOT / "LICENSE"
TEXT = LICENCE.read_text()
GREEDY = ("--max-tokens", 24, "--temperature", 0)
STALLS = {"SLUICE_STALLS": 30}

# The model, the flags of both `compile` and `run`, and the question.
METHODS = {
    "pages": (BASE, ("--budget", 256), ("--raw", TEXT[200:900])),
    "indexer": (MEMORY / "deepseek_v32", ("--budget", 24), ("--raw", TEXT[200:500])),
    "bm25": (BASE, (), ("--file", LICENCE, "What about trademarks and the patent license?")),
    "segments": (BASE, ("--memory-weights", MEMORY / "segments"), ("--raw", TEXT[200:700])),
}


def bits(got):
    assert got["tokens"]
    return got["tokens"], got["logprobs"], got["sources"]


@pytest.fixture(scope="module")
def kernel(sluice, tmp_path_factory):
    def call(method, *more):
        model, flags, _ = METHODS[method]
        out = tmp_path_factory.mktemp("a kernel")
        flags = ("--memory", method, "--hardware", "kv260", "--out", out, *flags, *more)
        return out, json.loads(sluice("compile", model, *flags, "--json").stdout)

    return call


@pytest.fixture(scope="module")
def ask(answer):
    def call(method, *more, **kwargs):
        model, flags, question = METHODS[method]
        return answer(model, *question, "--memory", method, *flags, *GREEDY, *more, **kwargs)

    return call


@pytest.fixture(scope="module")
def placed(sluice):
    def call(model, pair, method, *flags):
        flags = ("--hardware", pair, "--memory", method, "--json", *flags)
        return json.loads(sluice("plan", model, *flags).stdout)

    return call


@pytest.mark.parametrize("method", METHODS)
def test_an_offloaded_answer_has_the_same_bits(kernel, ask, method):
    out, result = kernel(method, "--simulate")
    cycles = [result[kind]["launch_cycles"] for kind in ("predicted", "simulated")]
    assert cycles[0] == pytest.approx(cycles[1], rel=0.15)

    expected = ask(method)
    calm, stalled = (ask(method, "--offload", f"sim:{out}", env=env) for env in ({}, STALLS))
    assert bits(calm) == bits(stalled) == bits(expected)
    assert stalled["offload_cycles"] > calm["offload_cycles"] > expected["offload_cycles"] == 0

    files = json.loads((out / "manifest.json").read_text())["rtl"]
    lint = ["verilator", "--lint-only", "-Wall", "-Wno-PINCONNECTEMPTY", "--top-module"]
    subprocess.run([*lint, "sluice_top", *files], cwd=out / "rtl", check=True)


def test_a_stored_kernel_of_version_1_runs(ask):
    got = ask("pages", "--offload", f"sim:{ROOT / 'tests' / 'stored' / 'selector-1'}")
    assert bits(got) == bits(ask("pages"))
    assert got["offload_cycles"] > 0


def test_notes_are_read_on_the_host_and_written_on_a_design(sluice, answer, models, tmp_path):
    model, out = models / "gpt2", tmp_path / "design"
    sluice("compile", model, "--memory", "notes", "--hardware", "kv260", "--out", out)
    (tmp_path / "text").write_text(TEXT[200:300])
    question = (model, "--file", tmp_path / "text", "Why?", "--memory", "notes", "--budget", 6)
    rtl, software, host = (
        answer(*question, "--max-tokens", 4, "--temperature", 0, flag, f"{kind}:{out}")
        for flag, kind in (("--offload", "sim"), ("--offload", "emulate"), ("--device", "cpu"))
    )
    assert bits(rtl) == bits(software)
    assert rtl["offload_cycles"] > 0
    assert rtl["logprobs"] != host["logprobs"]
    assert rtl["logprobs"] == pytest.approx(host["logprobs"], abs=0.1)


@pytest.mark.parametrize(
    ("method", "depth", "pays"), [("indexer", 300, True), ("pages", 720, False)]
)
def test_auto_follows_the_planner(kernel, ask, placed, monkeypatch, method, depth, pays):
    # Whatever the machine, its guessed speed is then low, and no calibration is found.
    monkeypatch.setenv("SLUICE_ISA", "scalar")
    model, flags, _ = METHODS[method]
    plan = placed(model, "this+kv260", method, *flags, "--depth", depth, "--threads", 1)
    assert plan["offload"] == pays
    got = ask(method, "--offload", f"auto:sim:{kernel(method)[0]}", "--threads", 1)
    assert (got["offload_cycles"] > 0) == pays
    assert bits(got) == bits(ask(method))


@pytest.mark.parametrize(
    ("flags", "words", "status"),
    [
        (("--offload", "sim:{}"), "needs --memory pages", 2),
        (("--memory", "pages", "--offload", "{}"), "Choose from sim:DIR", 2),
        (("--memory", "pages", "--offload", "emulate:{}"), "is for --memory notes", 2),
        (("--memory", "pages", "--offload", "sim:{}"), "Lower --budget", 1),
        (("--memory", "pages", "--offload", "sim:{}", "--quant", "f32"), "another --quant", 1),
        (("--memory", "bm25", "--file", LICENCE, "--offload", "sim:{}"), "for --memory pages", 1),
        (("--device", "sim:{}"), "Give it to --offload", 1),
        (("--memory", "pages", "--budget", 256, "--offload", "xrt:{}"), "design.xclbin", 1),
    ],
)
def test_a_kernel_that_does_not_suit_is_refused(kernel, refusal, flags, words, status):
    out, _ = kernel("pages")
    flags = [str(flag).format(out) for flag in flags]
    assert words in refusal("run", BASE, "hi", *flags, status=status)


def test_what_cannot_be_compiled_is_refused(refusal, tmp_path):
    common = ("compile", BASE, "--hardware", "kv260", "--out", tmp_path / "out", "--memory")
    assert "LUTs" in refusal(*common, "pages", "--budget", 100_000)
    assert "no indexer" in refusal(*common, "indexer")
    assert "whole model" in refusal(*common, "pages", "--context", 99, status=2)
    assert not (tmp_path / "out").exists()


def test_xrt_is_loaded_and_finds_no_board(sluice, sluice_binary, kernel):
    if not sluice_binary.with_name("libsluice_xrt.so").exists():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs libxrt-dev")
    out, _ = kernel("pages")
    (out / "design.xclbin").write_text("not a design")
    flags = ("--memory", "pages", "--budget", 256, "--offload", f"xrt:{out}")
    error = sluice("run", BASE, "hi", *flags, status=1).stderr
    assert "never run on a board" in error
    assert "XRT cannot open the board" in error


@pytest.mark.parametrize("method", [*METHODS, "notes"])
def test_every_assignment_is_costed(placed, models, method):
    model = {"indexer": MEMORY / "deepseek_v32", "notes": models / "llama"}.get(method, BASE)
    for goal, key, gain in (("time", "ms", "speedup"), ("energy", "joules", "energy_gain")):
        plan = placed(model, "mi210+u55c", method, "--goal", goal)
        rows = plan["assignments"]
        assert len({tuple(row["on_board"]) for row in rows}) == 16
        assert [row[key] for row in rows] == sorted(row[key] for row in rows)
        alone, together = sorted((row for row in rows if row["built"]), key=lambda r: r["on_board"])
        assert together["on_board"] == (["prepare"] if method == "notes" else ["score", "select"])
        assert together["transfer_ms"] > alone["transfer_ms"] == 0
        assert plan[gain] == pytest.approx(alone[key] / together[key])
        assert plan["offload"] == (plan[gain] > 1)


def test_the_host_alone_costs_what_its_own_plan_does(sluice, placed, copy_model):
    model = copy_model("qwen3", num_hidden_layers=8, layer_types=None)
    flags = ("--memory", "pages", "--depth", 50000, "--generate", 1, "--hardware", "rpi5", "--json")
    own = 1000 / json.loads(sluice("plan", model, *flags).stdout)["decode_tokens_per_s"]
    rows = placed(model, "rpi5+u55c", "pages", "--depth", 50000)["assignments"]
    # Placement counts the select step too.
    assert own < next(row["ms"] for row in rows if not row["on_board"]) < 1.15 * own


def test_offloading_pays_within_the_ranges_that_are_shown(sluice, placed):
    ((first, last),) = placed(BASE, "rpi5+u55c", "pages")["paying_sizes"][0]["ranges"]
    assert first > 2048
    for depth, pays in ((first // 2, False), (first, True), (last, True)):
        assert placed(BASE, "rpi5+u55c", "pages", "--depth", depth)["offload"] == pays
    shown = sluice("plan", BASE, "--hardware", "rpi5+u55c", "--memory", "pages").stdout
    assert f"{first:,} to {last:,}" in shown


def test_a_plan_can_count_the_kernels_cycles(placed):
    flags = (BASE, "rpi5+kv260", "pages", "--budget", 256)
    predicted, simulated = placed(*flags), placed(*flags, "--simulate")
    assert simulated["speedup"] != predicted["speedup"]
    assert simulated["speedup"] == pytest.approx(predicted["speedup"], rel=0.1)


@pytest.mark.parametrize(
    ("flags", "words", "status"),
    [
        (("--hardware", "mi210+u55c"), "need --memory", 2),
        (("--hardware", "u55c+mi210", "--memory", "pages"), "not an FPGA", 1),
        (("--memory", "bm25"), "need a host and a board", 2),
        (("--hardware", "mi210+u55c,rpi5", "--memory", "pages"), "no other --hardware", 2),
    ],
)
def test_a_pair_that_cannot_be_planned_is_refused(refusal, flags, words, status):
    assert words in refusal("plan", BASE, *flags, status=status)
