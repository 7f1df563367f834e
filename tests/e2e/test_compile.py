"""`sluice compile`, and its designs in Verilator against the software model."""

import json
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# It fills more than a page of the cache, two launches, and the windows of Gemma and Mistral.
PROMPT = "The quick brown fox jumps over the lazy dog, and then it runs far away from us."
GREEDY = ("--max-tokens", 8, "--temperature", 0)
SMALL = ("--hardware", "kv260", "--context", 96)

DESIGNS = {
    "gpt2": ("--hardware", "kv260", "--quant", "q8_0"),
    "llama": ("--hardware", "u55c", "--quant", "q4_0", "--clock", 400),
    "qwen2": ("--hardware", "kv260", "--quant", "q4_0", "--fusion-memory", "1B"),
    "qwen3": ("--hardware", "narrow", "--quant", "q4_0"),
    "gemma3": ("--hardware", "kv260", "--quant", "q4_0"),
}


def board_file(folder, **fabric):
    board = json.loads((ROOT / "hardware" / "kv260.json").read_text())
    board["fabric"] |= fabric
    (folder / "board.json").write_text(json.dumps(board))
    return folder / "board.json"


@pytest.fixture(scope="session")
def compiled(sluice, models):
    def call(name, out, *flags):
        return json.loads(sluice("compile", models / name, "--out", out, *flags, "--json").stdout)

    return call


@pytest.fixture(scope="module")
def design(compiled, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a design")
    compiled("gpt2", folder, *DESIGNS["gpt2"], "--context", 96)
    return folder


@pytest.fixture(scope="module")
def bits(answer, models):
    def call(name, device, *flags, prompt=PROMPT, **kwargs):
        got = answer(models / name, "--raw", prompt, *GREEDY, "--device", device, *flags, **kwargs)
        assert got["tokens"]
        return got["tokens"], got["logprobs"]

    return call


@pytest.mark.parametrize("name", DESIGNS)
def test_each_family_runs_in_rtl_as_in_software_and_as_predicted(compiled, bits, tmp_path, name):
    # This board has 64-bit ports, and so few DSPs that attention takes each head in pieces.
    narrow = board_file(tmp_path, port_bits=64, channels=8, dsps=400)
    flags = [narrow if flag == "narrow" else flag for flag in DESIGNS[name]]
    out = tmp_path / "design"
    result = compiled(name, out, *flags, "--context", 96, "--simulate")
    for cycles in ("prefill_cycles", "token_cycles"):
        assert result["predicted"][cycles] == pytest.approx(result["simulated"][cycles], rel=0.1)

    expected = bits(name, f"emulate:{out}")
    assert bits(name, f"sim:{out}") == expected
    assert bits(name, f"sim:{out}", "--chunk", 7, env={"SLUICE_STALLS": 30}) == expected

    files = json.loads((out / "manifest.json").read_text())["rtl"]
    lint = ["verilator", "--lint-only", "-Wall", "-Wno-PINCONNECTEMPTY", "--top-module"]
    subprocess.run([*lint, "sluice_top", *files], cwd=out / "rtl", check=True)


def test_stalls_do_slow_the_design(compiled, sluice, models, tmp_path):
    flags = (*DESIGNS["gpt2"], "--context", 96, "--simulate", "--prompt", 2, "--generate", 1)
    command = ("compile", models / "gpt2", "--out", tmp_path, *flags, "--json")
    stalled = json.loads(sluice(*command, env={"SLUICE_STALLS": 30}).stdout)
    assert stalled["simulated"]["token_cycles"] > 1.2 * stalled["predicted"]["token_cycles"]


def test_every_row_of_a_prompt_can_give_logits(sluice, models, design):
    def perplexity(device):
        flags = ("--file", "-", "--context", 79, "--device", f"{device}:{design}", "--json")
        result = sluice("eval", "perplexity", models / "gpt2", *flags, stdin=PROMPT)
        return json.loads(result.stdout)["perplexity"]

    assert perplexity("sim") == perplexity("emulate") != perplexity("cpu")
    assert perplexity("sim") == pytest.approx(perplexity("cpu"), rel=0.03)


@pytest.mark.parametrize(("first", "second"), [("sim", "emulate"), ("emulate", "sim")])
def test_pages_leave_and_enter_the_board_whole(
    answer, bits, models, design, tmp_path, first, second
):
    expected = bits("gpt2", f"{first}:{design}", "--cache-dir", tmp_path)
    flags = ("--device", f"{second}:{design}", "--cache-dir", tmp_path)
    again = answer(models / "gpt2", "--raw", PROMPT, *GREEDY, *flags)
    assert again["cached_tokens"] >= 64
    assert (again["tokens"], again["logprobs"]) == expected


def test_a_stored_design_of_version_1_runs(bits):
    stored = ROOT / "tests" / "stored" / "design-1"
    assert bits("gpt2", f"sim:{stored}") == bits("gpt2", f"emulate:{stored}")


def test_the_folder_has_all_its_parts(design):
    manifest = json.loads((design / "manifest.json").read_text())
    stated = [manifest[key] for key in ("version", "format", "context", "clock_hz")]
    assert stated == [1, "q8_0", 96, 250e6]
    assert "NOT RUN" in (design / "package.tcl").read_text()
    assert f"{manifest['identity']:#010x}" in (design / "registers.md").read_text()
    report = (design / "report.html").read_text()
    for part in ("<svg", "Bottleneck", "B/s, depth", "c_attn", "predicted"):
        assert part in report


def test_compiling_again_gives_the_same_design_and_keeps_other_files(compiled, design, tmp_path):
    again = shutil.copytree(design, tmp_path / "again")
    (again / "notes.txt").write_text("mine")
    compiled("gpt2", again, *DESIGNS["gpt2"], "--context", 96, "--prompt", 3)
    for name in ("manifest.json", "weights.bin", "rtl/sluice_top.sv"):
        assert (again / name).read_bytes() == (design / name).read_bytes()
    assert (again / "notes.txt").exists()


def test_the_clock_scales_the_estimate_of_a_bare_config(compiled, tmp_path):
    slow, fast = (
        compiled("llama/config.json", tmp_path, *SMALL, "--clock", clock) for clock in (50, 100)
    )
    assert slow["fits"] and slow["random_weights"]
    assert fast["decode_tokens_per_s"] == pytest.approx(2 * slow["decode_tokens_per_s"], rel=0.02)
    assert fast["joules_per_token"] == pytest.approx(10 / fast["decode_tokens_per_s"])


def test_each_pass_can_be_shown(compiled, tmp_path):
    passes = ("lower", "tile", "fuse", "movers", "size-fifos", "allocate", "search")
    dumps = [compiled("llama", tmp_path, *SMALL, "--dump-after", name)["ir"] for name in passes]
    for name, dump, sign in zip(
        passes,
        dumps,
        ("itensor<", "(silu, multiply)", "convert(", "words at", "fifo", "die 0", "die 0"),
        strict=True,
    ):
        assert dump.startswith(f"// After {name}") and sign in dump
    assert "convert(" not in dumps[1]


def test_an_undersized_fifo_is_refused_as_a_cycle_and_does_hang_the_rtl(
    refusal, sluice, models, design, tmp_path
):
    message = refusal("compile", models / "gpt2", *SMALL, "--out", tmp_path, "--fifo", "add_in2=2")
    assert re.search(r"deadlock.*-> add ->.*ln_1.*add_in2=2", message)

    broken = shutil.copytree(design, tmp_path / "broken")
    top = broken / "rtl" / "sluice_top.sv"
    top.write_text(re.sub(r"DEPTH\(\d+\)(.* add_in2 \()", r"DEPTH(2)\1", top.read_text()))
    result = sluice("run", models / "gpt2", "--raw", "hi", "--device", f"sim:{broken}", status=1)
    assert "has deadlocked" in result.stderr


@pytest.mark.parametrize(
    ("name", "flags", "words", "status"),
    [
        ("qwen3_moe", (), "op experts", 1),
        ("gemma4", (), "unit_norm", 1),
        ("gpt_oss", (), "attention with sinks, experts", 1),
        ("qwen3_5", (), "delta_rule", 1),
        ("llama.gguf", (), "--quant q4_0", 1),
        ("llama", ("--fifo", "add_in0=1000000"), "--fifo smaller", 1),
        ("llama-odd", (), "needs a", 1),
        ("llama", ("--quant", "f16"), "--quant q4_0", 2),
        ("llama", ("--prompt", 90, "--generate", 90), "180 tokens", 1),
        ("llama", ("--fifo", "nothing=4"), "--dump-after", 1),
        ("llama", ("--fifo", "add_in1"), "NAME=DEPTH", 2),
        ("llama", ("--dump-after", "parse"), "size-fifos", 2),
    ],
)
def test_what_cannot_be_built_is_refused(refusal, models, tmp_path, name, flags, words, status):
    out = tmp_path / "design"
    assert words in refusal("compile", models / name, *SMALL, "--out", out, *flags, status=status)
    assert not out.exists()


@pytest.mark.parametrize(
    ("fabric", "words"),
    [({"dsps": 50}, "DSPs"), ({"channels": 3}, "power of two"), ({"part": "a}b"}, "fabric.part")],
)
def test_a_board_that_will_not_do_is_refused(refusal, models, design, tmp_path, fabric, words):
    before = (design / "manifest.json").read_text()
    board = board_file(tmp_path, **fabric)
    assert words in refusal("compile", models / "llama", "--hardware", board, "--out", design)
    assert (design / "manifest.json").read_text() == before


def test_other_hardware_and_other_folders_are_refused(refusal, models, tmp_path):
    command = ("compile", models / "llama", "--out", tmp_path, "--hardware")
    assert "kv260, u55c" in refusal(*command, "a100")
    (tmp_path / "manifest.json").write_text("{}")
    assert "not a design" in refusal(*command, "kv260")


def test_a_design_runs_only_its_own_model(refusal, models, design, copy_model):
    def refused(model, *flags, **kwargs):
        return refusal("run", model, "--raw", "hi", "--device", f"sim:{design}", *flags, **kwargs)

    assert "was compiled from" in refused(models / "llama")
    changed = copy_model("gpt2")
    weights = bytearray((changed / "model.safetensors").read_bytes())
    weights[-1] ^= 0x80
    (changed / "model.safetensors").write_bytes(weights)
    assert "other weights" in refused(changed)
    assert "compiled for q8_0" in refused(models / "gpt2", "--quant", "q4_0")
    assert "context of 96" in refused(models / "gpt2", "--context", 97)
    assert "--prefill" in refused(models / "gpt2", "--prefill", "sparse", status=2)
    assert "pages" in refused(models / "gpt2", "--memory", "pages", status=2)


@pytest.mark.parametrize(
    ("file", "change", "words"),
    [
        ("manifest.json", lambda data: data.replace(b": 96", b": 960"), "changed or damaged"),
        ("manifest.json", lambda data: data.replace(b'"version": 1', b'"version": 2'), "version 2"),
        ("manifest.json", lambda data: data.replace(b": 96", b": 1e57"), "not a whole number"),
        ("manifest.json", lambda data: b"[]", "not the manifest"),
        ("weights.bin", lambda data: data[:-1], "cut short"),
        ("weights.bin", lambda data: data[:-1] + b"\x55", "damaged"),
    ],
)
def test_a_damaged_design_is_refused(refusal, models, design, tmp_path, file, change, words):
    path = shutil.copytree(design, tmp_path / "copy") / file
    path.write_bytes(change(path.read_bytes()))
    assert words in refusal("run", models / "gpt2", "--raw", "hi", "--device", f"sim:{path.parent}")


def test_a_missing_verilator_is_named(sluice, models, design, tmp_path):
    env = {"PATH": tmp_path, "XDG_CACHE_HOME": tmp_path}
    command = ("run", models / "gpt2", "--raw", "hi", "--device", f"sim:{design}")
    assert "install verilator" in sluice(*command, env=env, status=1).stderr
    before = (design / "manifest.json").read_text()
    sluice("compile", models / "llama", *SMALL, "--simulate", "--out", design, env=env, status=1)
    assert (design / "manifest.json").read_text() == before


def test_progress_does_not_wipe_the_answer_on_a_terminal(sluice_binary, models, design):
    ours, theirs = pty.openpty()
    flags = ("--raw", PROMPT, *map(str, GREEDY), "--device", f"sim:{design}")
    command = [sluice_binary, "run", models / "gpt2", *flags]
    text = subprocess.run(command, capture_output=True, check=True).stdout
    subprocess.run(command, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs, check=True)
    shown = os.read(ours, 1 << 16)
    assert b"cycles simulated" in shown
    printable = bytes(byte for byte in text.rstrip(b"\n") if byte >= 32)
    assert printable and printable in shown
