"""The benchmark driver, against shell scripts that stand in for the programs."""

import json
import re
import sys
from dataclasses import replace

import pytest

import ceiling
import compare
import make_models
from cells import Workload
from shapes import SHAPES

TINY = replace(
    SHAPES[0], layers=2, width=8, feed_forward=16, heads=2, kv_heads=1, head_size=4, vocabulary=10
)
RATES = {"f32_flops": 10, "int8_ops": 100, "int4_ops": 1000, "memory_bytes_per_s": 5000}


class Bench:
    def __init__(self, folder, monkeypatch):
        self.folder = folder
        self.monkeypatch = monkeypatch
        make_models.write_f16(TINY, folder / SHAPES[0].file_name("Q8_0"))
        self.program("limits", f"echo '{json.dumps(RATES)}'")
        self.set_sluice(60)
        self.set_peer(on=20, off=30)
        self.set_ik(repacked=10)

    def program(self, name, body):
        path = self.folder / name
        path.write_text(f'#!/bin/sh\ncd "{self.folder}"\necho "{name} $*" >> calls\n{body}\n')
        path.chmod(0o755)

    def set_sluice(self, rate):
        result = {"prefill_tokens_per_s": 2 * rate, "decode_tokens_per_s": rate}
        self.program("sluice", f"echo '{json.dumps(result)}'")

    def set_peer(self, on, off):
        self.program(
            "llama",
            f"""case "$*" in *--no-warmup*) echo '{{"avg_ts": 9999}}';; esac
            case "$*" in *"-fa on"*) rate={on};; *) rate={off};; esac
            [ -e "fail-at-$rate" ] && exit 3
            echo "{{\\"avg_ts\\": $rate}}" """,
        )

    def set_ik(self, repacked):
        self.program(
            "ik",
            f"""case "$*" in *"-rtr 1"*) rate={repacked}; echo Repacked;; *) rate=5;; esac
            echo "[{{\\"avg_ts\\": $rate, \\"stddev_ts\\": 0}}]" """,
        )

    def run(self, *flags, only="decode at 4096", programs=compare.PROGRAMS):
        (self.folder / "calls").write_text("")
        paths = [f"--{name}={self.folder / name}" for name in (*programs, "results")]
        cells = [f"--models={self.folder}", f"--only=SmolLM2-135M Q8_0 {only}"]
        self.monkeypatch.setattr(sys, "argv", ["compare.py", *paths, *cells, *flags])
        return compare.main()

    def calls(self):
        """Each call's program, or for a peer its switch. Those with extra flags are left out."""
        lines = (self.folder / "calls").read_text().splitlines()
        return [
            re.search(r"-(?:fa|rtr) (\w+)|$", line)[1] or line.split()[0]
            for line in lines
            if not re.search("-lm|-mqkv", line)
        ]


@pytest.fixture
def bench(tmp_path, monkeypatch):
    return Bench(tmp_path, monkeypatch)


def test_only_the_first_round_tries_every_setting(bench, capsys):
    assert bench.run() == 0
    assert (
        bench.calls()
        == ["limits", "sluice", "on", "off", "0", "1"] + ["limits", "sluice", "off"] * 2
    )
    assert "| 60.0 | 30.0 (`llama.cpp -fa off`) | 2.00x |" in capsys.readouterr().out


def test_a_long_cell_adds_what_won_in_the_short_one(bench, capsys):
    rate = 'case "$*" in *"on -lm none"*) r=40;; *none*) r=35;; *) r=30;; esac'
    bench.program("llama", rate + '\necho "{\\"avg_ts\\": $r}"')
    bench.run("--rounds=1", only="decode")
    assert "4096 | 60.0 | 40.0 (`llama.cpp -fa on -lm none`)" in capsys.readouterr().out


def test_a_long_cell_alone_tries_the_extra_flags_itself(bench):
    bench.run("--rounds=1")
    assert (bench.folder / "calls").read_text().count("-mqkv 1") == 2


def test_later_rounds_run_only_the_faster_peer(bench, capsys):
    bench.set_ik(repacked=50)
    bench.run("--rounds=2")
    assert bench.calls()[-3:] == ["limits", "sluice", "1"]
    assert "| 60.0 | 50.0 (`ik_llama.cpp -rtr 1`) | 1.20x |" in capsys.readouterr().out


def test_a_rerun_adds_only_the_missing_rounds(bench):
    bench.run("--rounds=2")
    bench.run("--rounds=3")
    assert bench.calls() == ["limits", "sluice", "off"]


def test_a_new_sluice_drops_the_rounds_and_keeps_the_setting(bench, capsys):
    bench.run()
    bench.set_sluice(29)
    assert bench.run("--rounds=1") == 1
    assert bench.calls() == ["limits", "sluice", "off"]
    assert "| 29.0 | 30.0 (`llama.cpp -fa off`) | 0.97x |" in capsys.readouterr().out


@pytest.mark.parametrize("change", ["peer", "library", "processor", "version"])
def test_other_changes_start_afresh(bench, monkeypatch, change):
    bench.run("--rounds=1")
    if change == "peer":
        bench.set_peer(on=40, off=30)
        bench.set_ik(repacked=11)
    elif change == "library":
        (bench.folder / "libggml.so").write_text("new kernels")
    elif change == "processor":
        monkeypatch.setattr(compare, "processor", lambda: "another")
    else:
        monkeypatch.setattr("results.VERSION", -1)
    bench.run("--rounds=1")
    assert bench.calls() == ["limits", "sluice", "on", "off", "0", "1"]


def test_an_interrupted_round_measures_both_sides_again(bench):
    bench.set_peer(on=40, off=30)
    (bench.folder / "fail-at-30").touch()
    with pytest.raises(SystemExit, match="status 3"):
        bench.run("--rounds=1")
    (bench.folder / "fail-at-30").unlink()
    bench.run("--rounds=1")
    assert bench.calls() == ["limits", "sluice", "off", "0", "1", "on"]


def test_the_ratio_is_of_medians(bench, capsys):
    rate = "$(case $(grep -c ^sluice calls) in 1) echo 900;; 2) echo 45;; 3) echo 3;; esac)"
    bench.program("sluice", f'echo "{{\\"decode_tokens_per_s\\": {rate}}}"')
    bench.run()
    assert "| 45.0 | 30.0 (`llama.cpp -fa off`) | 1.50x |" in capsys.readouterr().out


def test_the_warm_up_is_not_a_sample_and_means_are_geometric(bench, capsys):
    bench.run("--rounds=1", only=".*4096")
    assert "prefill 4.00x, decoding 2.00x, all 2.83x" in capsys.readouterr().out


def test_table_runs_nothing_and_fails_on_a_cell_without_results(bench, capsys):
    bench.run()
    measured = capsys.readouterr().out
    assert bench.run("--table", programs=()) == 0
    assert capsys.readouterr().out == measured
    assert bench.run("--table", only="") == 1
    assert bench.calls() == []


def test_limits_match_a_count_by_hand(tmp_path):
    make_models.write_f16(TINY, tmp_path / "tiny.gguf")
    tensors = [
        replace(tensor, type_name="Q5_0" if "ffn" in tensor.name else "Q8_0")
        for tensor in ceiling.read_tensors(tmp_path / "tiny.gguf")
    ]
    # A layer has 128 weights in Q and the output, 64 in K and V, and 384 in the feed-forward.
    int8_ops = 2 * (3 * (128 + 64) + (128 + 3 * 64) + 80)
    int4_ops = 2 * (3 * 384 + 384)
    attention = 4 * 8 * ((1 + 2 + 3) + 3)
    seconds = int8_ops / 100 + int4_ops / 1000 + attention / 10
    prefill = ceiling.tokens_per_second(TINY, tensors, Workload("", prompt=3), RATES)
    assert prefill == pytest.approx(3 / seconds)

    weight_bytes = 2 * (2 * 576 + 80) + 4 * 5 * 8
    cache_bytes = (101 + 102 + 103) / 3 * 32
    work = Workload("", generate=3, depth=100)
    decode = ceiling.tokens_per_second(TINY, tensors, work, RATES)
    assert decode == pytest.approx(5000 / (weight_bytes + cache_bytes))
