"""`--device cuda`, on a machine without a GPU and in a copy of the program with an emulated one."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MEMORY = ROOT / "tests" / "data" / "memory"
TEXT = (ROOT / "LICENSE").read_text()
EXACT = ("--quant", "f32", "--kv", "f32", "--temperature", 0, "--max-tokens", 6)


@pytest.fixture
def emulated(sluice_binary):
    def call(*args, status=0, **env):
        command = [sluice_binary.with_name("sluice-emulated"), *map(str, args), "--device", "cuda"]
        result = subprocess.run(
            command, env=os.environ | env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert result.returncode == status, result.stderr
        assert "compiled, never run" in result.stderr
        return result.stderr if status else json.loads(result.stdout)

    return call


def test_no_gpu_is_a_clear_error(refusal, models):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    for command in (("run", models / "llama", "hi"), ("bench", models / "llama")):
        error = refusal(*command, "--device", "cuda", env=hidden)
        assert "NVIDIA GPU" in error or "without the CUDA toolkit" in error
        assert "--device cpu" in error


def test_the_program_needs_no_library_of_cuda_or_xrt(sluice_binary):
    libraries = subprocess.check_output(["ldd", sluice_binary], text=True)
    assert "libcuda" not in libraries
    assert "libxrt" not in libraries


@pytest.mark.parametrize(
    "flags",
    [
        ("--speculate",),
        ("--memory", "pages", "--budget", 256),
        ("--memory", "segments", "--memory-weights", MEMORY / "segments"),
    ],
)
def test_an_answer_is_the_cpus(answer, emulated, flags):
    question = (MEMORY / "base", "--raw", TEXT[200:600], *EXACT, *flags)
    got, expected = emulated("run", *question, "--json"), answer(*question)
    assert got["tokens"] == expected["tokens"]
    assert got["logprobs"] == pytest.approx(expected["logprobs"], abs=1e-3)


def test_a_disk_cache_is_not_shared_with_the_cpu(answer, emulated, models, tmp_path):
    question = (models / "llama", "--raw", TEXT[:200], "--max-tokens", 2, "--temperature", 0)
    answer(*question, "--cache-dir", tmp_path)
    cold, warm = (emulated("run", *question, "--cache-dir", tmp_path, "--json") for _ in range(2))
    assert (cold["cached_tokens"], warm["cached_tokens"] > 0) == (0, True)
    assert warm["logprobs"] == cold["logprobs"]


def test_too_little_memory_is_a_clear_error(emulated, models):
    question = ("run", models / "llama", "hi")
    assert "the GPU has room for only" in emulated(*question, status=1, SLUICE_EMULATED_MIB="520")
    assert "The largest that fits is" in emulated(*question, "--context", 9_000_000, status=1)


def test_an_op_without_a_kernel_is_refused_by_name(emulated, models):
    assert "unit_norm" in emulated("run", models / "gemma4", "hi", status=1)
    assert "attention with sinks" in emulated("run", models / "gpt_oss.gguf", "hi", status=1)
    assert "DeepSeek-V3.2" in emulated("run", MEMORY / "deepseek_v32", "hi", status=1)
    flags = ("--memory", "fast-weights", "--memory-weights", MEMORY / "fast-weights")
    assert "fast-weights" in emulated("run", MEMORY / "base", "hi", *flags, status=1)


def test_the_benchmark_reports_shares_of_the_limits_that_it_is_given(sluice_binary, tmp_path):
    limits = tmp_path / "limits"
    stated = json.dumps({"name": "stand-in", "bandwidth": 1e6, "seconds": [0.01] * 7})
    limits.write_text(f"#!/bin/sh\necho '{stated}'\n")
    limits.chmod(0o755)
    tiny = "configs.decoder('llama', 3, 32, 32, (1, 1, 32), 32, True)"
    script = f"import configs, gpu; configs.CONFIGS['tiny'] = {tiny}; gpu.ROWS = 32; gpu.main()"
    results = tmp_path / "results.jsonl"
    flags = ["--limits", limits, "--results", results, "--model", "tiny", "--lengths", "1024"]
    table = subprocess.check_output(
        [
            sys.executable,
            "-c",
            script,
            "--sluice",
            sluice_binary.with_name("sluice-emulated"),
            *flags,
        ],
        cwd=ROOT / "bench",
        text=True,
    )
    first = json.loads(results.read_text().splitlines()[0])
    assert f"{first['prefill_tokens_per_s'] / (32 / 0.16):.0%} of cuBLAS" in table
    assert "1,024 sparse" in table
