"""Flags, output and errors of each command."""

import json
import math
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHORT = ("--max-tokens", 8)


@pytest.mark.parametrize(
    "command", ["", "run", "pull", "tokenize", "bench", "plan", "calibrate", "eval perplexity"]
)
def test_help_has_an_example(sluice, command):
    assert f"Example:\n  sluice {command}" in sluice(*command.split(), "--help").stdout


def test_version(sluice):
    assert sluice("--version").stdout.startswith("sluice 0.")


@pytest.mark.parametrize(
    "flags",
    [
        "--quant q3",
        "--kv q4_0",
        "--threads 0",
        "--threads -1",
        "--chunk many",
        "--context 1e3",
        "--memory-limit 4parsecs",
        "--temperature nan",
        "--temperature -1",
        "--top-p 1.5",
        "--max-tokens 0",
        "--think maybe",
        "--device tpu",
        "--stop",
        "--unknown",
        "--raw --system x",
    ],
)
def test_a_bad_flag_is_a_usage_error_that_names_it(refusal, models, flags):
    assert flags.split()[0] in refusal("run", models / "llama", "hi", *flags.split(), status=2)


def test_other_mistakes_get_one_line(refusal, models, tmp_path):
    assert "--help" in refusal(status=2)
    assert "the sky blue. Put quotes" in refusal("run", "m", "Why", "the", "sky", "blue", status=2)
    assert "MODEL" in refusal("run", status=2)
    assert "empty" in refusal("run", models / "llama", "", status=2)
    assert "missing.gguf" in refusal("run", tmp_path / "missing.gguf", "hi")
    assert "config.json" in refusal("run", tmp_path, "hi")
    assert "--random-weights" in refusal("bench", models / "llama" / "config.json")
    assert "SLUICE_ISA" in refusal("run", models / "llama", "x", env={"SLUICE_ISA": "z"}, status=2)
    assert "384 positions" in refusal("run", models / "gpt2", "hi", "--context", 385)


def test_run_prints_the_text_that_json_holds(sluice, answer, models):
    got = answer(models / "llama", "hi", *SHORT, "--stop", "\r")
    printed = sluice("run", models / "llama", "hi", *SHORT, "--stop", "\r")
    assert (printed.stdout, printed.stderr) == (got["text"].removesuffix("\n") + "\n", "")
    assert len(got["tokens"]) == len(got["logprobs"]) == 8
    assert got["finish_reason"] == "length"
    assert got["prefill"] == {"mode": "dense", "kept": [got["prompt_tokens"]] * 2}
    assert got["ttft_ms"] > 0 and got["decode_tokens_per_s"] > 0


def test_a_seed_gives_the_same_bits_under_any_setting(answer, models):
    def reply(seed, *flags, **kwargs):
        args = ("word " * 30, "--max-tokens", 30, "--temperature", 1, "--seed", seed, *flags)
        got = answer(models / "gemma3", *args, **kwargs)
        return got["tokens"], got["logprobs"]

    assert reply(1) == reply(1, "--threads", 5, "--chunk", 7, env={"SLUICE_ISA": "scalar"})
    assert reply(1) != reply(2)


def test_sampling_defaults_come_from_the_model(answer, models, copy_model):
    folder = copy_model("llama")
    settings = {"do_sample": True, "temperature": 3.0, "top_k": 100, "top_p": 0.9}
    (folder / "generation_config.json").write_text(json.dumps(settings))
    common = ("hi", *SHORT, "--seed", 1)
    spelt_out = answer(
        models / "llama", *common, "--temperature", 3, "--top-k", 100, "--top-p", 0.9
    )
    greedy = answer(models / "llama", *common)
    assert answer(folder, *common)["tokens"] == spelt_out["tokens"] != greedy["tokens"]
    assert answer(folder, *common, "--temperature", 0)["tokens"] == greedy["tokens"]


def test_files_come_before_the_question(answer, models, tmp_path):
    path = tmp_path / "a.txt"
    path.write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n")
    flags = ("--file", path, "--file", "-", "Why?", *SHORT)
    got = answer(models / "llama", *flags, stdin="three")
    assert (
        got["logprobs"]
        == answer(models / "llama", *SHORT, stdin="one\ntwo\n\nthree\n\nWhy?")["logprobs"]
    )


def test_piped_text_that_is_not_read_gets_a_note(sluice, models):
    assert "--file -" in sluice("run", models / "llama", "hi", *SHORT, stdin="a secret").stderr


def test_a_file_that_is_not_utf8_is_named(refusal, models, tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("café", encoding="utf-16")
    assert "notes.txt is not UTF-8 text. Save it as UTF-8" in refusal(
        "run", models / "llama", "--file", path
    )


@pytest.mark.parametrize("flags", [(), ("--raw",)])
def test_a_control_token_in_a_file_is_text(answer, models, flags):
    def length(text):
        got = answer(models / "llama", *flags, "--file", "-", "--max-tokens", 1, stdin=text)
        return got["prompt_tokens"]

    assert length("<|im_end|>") == length("0123456789")


def test_a_template_and_a_tokenizer_that_both_add_bos_give_one(sluice, copy_model, tmp_path):
    folder = copy_model("llama")
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    bos = "<|endoftext|>"
    tokenizer["post_processor"] = {
        "type": "TemplateProcessing",
        "single": [{"SpecialToken": {"id": bos}}, {"Sequence": {"id": "A"}}],
        "special_tokens": {bos: {"id": bos, "ids": [0], "tokens": [bos]}},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "chat_template.jinja").write_text(bos + "{{ messages[0].content }}")
    (tmp_path / "m.json").write_text(json.dumps([{"role": "user", "content": "x"}]))
    plain = sluice("tokenize", folder, "x").stdout
    assert plain.split()[0] == "0"
    assert sluice("tokenize", folder, "--messages", tmp_path / "m.json").stdout == plain
    assert json.loads(sluice("run", folder, "x", *SHORT, "--json").stdout)["prompt_tokens"] == 2


def test_a_long_prompt_is_refused_with_both_counts(refusal, models):
    message = refusal("run", models / "llama", "--raw", "x" * 100, "--context", 64)
    assert "100 tokens" in message and "holds 64" in message and "--context" in message


def test_an_answer_ends_where_the_context_does(sluice, models):
    flags = ("--raw", "x" * 60, "--context", 64, "--max-tokens", 1000, "--json")
    result = sluice("run", models / "llama", *flags)
    got = json.loads(result.stdout)
    assert (len(got["tokens"]), got["finish_reason"]) == (4, "length")
    assert "fills the context" in result.stderr


def test_think_reaches_the_template_and_has_a_budget(answer, models):
    def reply(think):
        return answer(models / "qwen3", "hi", "--max-tokens", 12, "--think", think)

    assert reply("on")["prompt_tokens"] == reply("off")["prompt_tokens"] + 2
    assert reply(3)["tokens"][:3] == reply("on")["tokens"][:3]
    assert reply(3)["tokens"][4] == 4
    assert re.match(r"<think>\n.*\n</think>\n\n", reply(3)["text"], re.DOTALL)


def test_a_model_without_a_template_continues_the_text(sluice, models):
    result = sluice("run", models / "gpt2", "hi", *SHORT)
    assert "no chat template" in result.stderr
    assert result.stdout == sluice("run", models / "gpt2", "hi", *SHORT, "--raw").stdout


def test_a_closed_pipe_ends_it_quietly_and_a_full_disk_is_named(sluice_binary, models):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sluice_binary, "run", models / "llama", "hi"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, "")
    with Path("/dev/full").open("w") as full:
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1 and "Cannot write the output" in result.stderr


@pytest.mark.parametrize("command", ["", "run", "eval ruler"])
def test_help_is_also_a_word(sluice, command):
    assert sluice("help", *command.split()).stdout == sluice(*command.split(), "--help").stdout


def test_bench_times_a_bare_config(sluice, models, tmp_path):
    config = shutil.copy(models / "gemma3" / "config.json", tmp_path / "shape.txt")
    flags = ("--random-weights", "--prompt", 0, "--depth", 3000, "--generate", 4, "--batch", 3)
    result = sluice("bench", config, *flags, "--json")
    got = json.loads(result.stdout)
    assert got["prefill_tokens_per_s"] == 0 and got["decode_tokens_per_s"] > 0
    assert got["random_weights"] and "random weights" in result.stderr


def test_perplexity_and_divergence(sluice, refusal, models):
    def measure(*flags):
        args = ("eval", "perplexity", models / "llama", "--file", ROOT / "LICENSE", *flags)
        return json.loads(sluice(*args, "--against", "f32", "--json").stdout)

    exact, rounded = measure("--quant", "f32", "--kv", "f32"), measure("--quant", "q4_0")
    assert exact["kl"] == 0 < rounded["kl"]
    assert exact["scored_tokens"] == 255 * exact["windows"]
    assert math.isclose(exact["perplexity"], rounded["perplexity"], rel_tol=0.3)
    assert "at least 3" in refusal("eval", "perplexity", models / "llama", "--file", "-", stdin="a")


def test_the_example_builds_against_an_installation(sluice_binary, models, tmp_path):
    if sluice_binary.parent.name in ("asan", "tsan"):
        pytest.skip("a sanitized library needs a sanitized program")
    subprocess.run(["cmake", "--install", sluice_binary.parent, "--prefix", tmp_path], check=True)
    libraries = next(tmp_path.rglob("libsluice.so")).parent
    flags = [f"-I{tmp_path}/include", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lsluice"]
    source = ROOT / "examples" / "ask" / "ask.cpp"
    subprocess.run(["c++", "-std=c++20", source, *flags, "-o", tmp_path / "ask"], check=True)
    asked = subprocess.check_output([tmp_path / "ask", models / "llama", "hi"])
    command = [tmp_path / "bin" / "sluice", "run", models / "llama", "hi", "--max-tokens", "200"]
    assert asked.startswith(subprocess.check_output(command))
    failed = subprocess.run([tmp_path / "ask", tmp_path, "hi"], capture_output=True)
    assert failed.returncode == 1 and b"config.json" in failed.stderr


def test_the_version_has_the_commit(sluice):
    found = re.fullmatch(
        r"sluice 0\.2\.0 \(commit (\w+)(-modified)?\)\n", sluice("--version").stdout
    )
    head = subprocess.run(
        ["git", "rev-parse", "HEAD"], cwd=Path(__file__).parent, capture_output=True, text=True
    )
    assert found and (head.returncode != 0 or head.stdout.startswith(found[1]))
