import json
import os
import random
import resource
import shutil
import signal

import pytest
from safetensors import deserialize

from serving import LONG_TEXT, ROOMY, wait_until, wire

PROMPT = LONG_TEXT[:700]


def ask(server, prompt=PROMPT):
    reply = server.complete(prompt, temperature=0, logprobs=1)
    return reply.choices[0].logprobs, reply.usage.prompt_tokens_details.cached_tokens


def files(folder):
    return sorted(folder.rglob("*.kv"))


@pytest.fixture
def run(answer, models, tmp_path):
    def call(*flags, model=models / "qwen3", prompt=PROMPT):
        reply = answer(
            model,
            "--raw",
            prompt,
            "--max-tokens",
            4,
            "--temperature",
            0,
            "--cache-dir",
            tmp_path / "cache",
            *flags,
        )
        return reply["logprobs"], reply["cached_tokens"]

    return call


def test_run_reads_a_prompt_once_and_keeps_it_private(run, tmp_path):
    expected, cached = run()
    assert cached == 0
    assert run("--threads", 1, "--chunk", 7) == (expected, 640)
    assert {
        path.stat().st_mode & 0o077
        for path in [tmp_path / "cache", *(tmp_path / "cache").rglob("*")]
    } == {0}


def test_whatever_changes_the_bits_is_a_miss(run, copy_model):
    run()
    assert run("--kv", "q8_0")[1] == run("--quant", "f32")[1] == 0
    folder = copy_model("qwen3", rms_norm_eps=1e-3)
    assert [run(model=folder)[1] for _ in range(2)] == [0, 640]
    # One row of one tensor, under the same name and size.
    path = folder / "model.safetensors"
    weights = path.read_bytes()
    embedding = bytes(dict(deserialize(weights))["model.embed_tokens.weight"]["data"])
    path.write_bytes(weights.replace(embedding, embedding[:6400] + bytes(64) + embedding[6464:]))
    assert run(model=folder)[1] == 0


DAMAGE = {
    "empty": lambda data: b"",
    "cut short": lambda data: data[:-1],
    "one bit": lambda data: data[:999] + bytes([data[999] ^ 1]) + data[1000:],
    "a later version": lambda data: data[:8] + b"\x02" + data[9:],
    "noise": lambda data: random.Random(0).randbytes(len(data)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_read_again_and_mended(serve, models, tmp_path, damage):
    def start():
        return serve(models / "gemma3", "--cache-dir", tmp_path)

    expected, _ = ask(start())
    for path in files(tmp_path)[::2]:
        path.write_bytes(DAMAGE[damage](path.read_bytes()))
    scores, cached = ask(start())
    assert scores == expected and cached < 640
    assert ask(start()) == (expected, 640)


def test_files_that_change_places(run, tmp_path):
    expected, _ = run()
    first, *others = files(tmp_path)
    for other in others:
        shutil.copy(first, other)
    assert run()[0] == expected


def test_a_kill_while_writing(serve, models, tmp_path):
    prompt = LONG_TEXT[:3000]
    expected, _ = ask(serve(models / "qwen3", *ROOMY), prompt)
    for count in (1, 9, 25):
        server = serve(models / "qwen3", *ROOMY, "--cache-dir", tmp_path)
        with server.connect(wire({"prompt": LONG_TEXT})):
            wait_until(lambda count=count: len(files(tmp_path)) >= count)
            server.process.kill()
            assert server.process.wait() == -signal.SIGKILL
    scores, cached = ask(serve(models / "qwen3", *ROOMY, "--cache-dir", tmp_path), prompt)
    assert scores == expected and cached > 0


def test_writes_that_fail_half_way(serve, models, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10000, 10000))

    server = serve(models / "qwen3", "--cache-dir", tmp_path, preexec_fn=limit_files)
    assert ask(server) == ask(serve(models / "qwen3"))
    assert server.log().count("Cannot write") == 1
    assert files(tmp_path) == []


def test_the_folder_keeps_to_its_size_and_to_its_own_files(run, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "mine.kv").write_text("x")
    for letter in "abc":
        run("--cache-size", "500KB", prompt=letter + PROMPT)
        assert 0 < sum(path.stat().st_size for path in files(tmp_path)) <= 500000
    assert [run("--cache-size", "500KB", prompt=letter + PROMPT)[1] for letter in "ca"] == [640, 0]
    assert (tmp_path / "cache" / "mine.kv").exists()


def test_a_size_without_its_unit_deletes_nothing(run, refusal, models, tmp_path):
    run()
    flags = ("--cache-dir", tmp_path / "cache", "--cache-size", 8)
    assert "--cache-size" in refusal("run", models / "qwen3", "hi", *flags)
    assert run()[1] == 640


def test_the_folder_may_be_deleted_while_serving(serve, models, tmp_path):
    server = serve(models / "qwen3", "--cache-dir", tmp_path / "cache")
    shutil.rmtree(tmp_path / "cache")
    ask(server)
    assert len(files(tmp_path)) >= 10


def test_a_folder_that_cannot_be_used(refusal, models, tmp_path):
    (tmp_path / "file").touch()
    assert "--cache-dir" in refusal("run", models / "qwen3", "hi", "--cache-dir", tmp_path / "file")


def test_a_cache_of_format_1_still_opens(run, models, tmp_path):
    flags = ("--kv", "q8_0")
    prompt = "0123456789" * 7
    expected, _ = run(*flags, prompt=prompt)
    shutil.rmtree(tmp_path / "cache")
    shutil.copytree(models.parents[1] / "stored" / "prefix-cache-1", tmp_path / "cache")
    assert run(*flags, prompt=prompt) == (expected, 64)


def test_a_damaged_file_where_a_step_stops_reading(answer, tmp_path):
    # A block takes 8 MiB, so the fifth is the first that a second step reads from disk.
    shape = {
        "model_type": "llama",
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_hidden_layers": 32,
        "num_attention_heads": 4,
        "head_dim": 256,
        "vocab_size": 512,
    }
    (tmp_path / "config.json").write_text(json.dumps(shape))
    asked = (
        tmp_path / "config.json",
        "--random-weights",
        "--raw",
        PROMPT,
        "--max-tokens",
        2,
        "--cache-dir",
        tmp_path / "cache",
    )
    expected = answer(*asked)["logprobs"]
    for place in (3, 4, 5):
        victim = sorted(files(tmp_path), key=lambda path: -path.stat().st_mtime_ns)[place]
        os.truncate(victim, 1000)
        reply = answer(*asked)
        assert reply["logprobs"] == expected and 64 * place <= reply["cached_tokens"] < 640


def fill(folder, gib):
    """With holes, which take no room."""
    for number in range(gib):
        with (folder / "prefixes" / f"{number}.kv").open("wb") as file:
            file.truncate(1 << 30)


def size_in_gib(folder):
    return sum(path.stat().st_size for path in files(folder)) >> 30


def test_a_folder_keeps_its_own_limit(run, tmp_path):
    folder = tmp_path / "cache"
    run("--cache-size", "48GiB")
    fill(folder, 40)
    run(prompt="x" + PROMPT)
    assert size_in_gib(folder) == 40
    run("--cache-size", "16GiB")
    assert size_in_gib(folder) in (14, 15)
    fill(folder, 40)
    run()
    assert size_in_gib(folder) in (14, 15)


@pytest.mark.parametrize("stated", [None, "{", '{"bytes": -1}'])
def test_a_folder_that_states_no_limit_loses_nothing(run, tmp_path, stated):
    folder = tmp_path / "cache"
    (folder / "prefixes").mkdir(parents=True)
    fill(folder, 40)
    if stated:
        (folder / "sluice-cache.json").write_text(stated)
    run()
    assert size_in_gib(folder) == 40


def test_a_limit_of_version_1_is_read(run, models, tmp_path):
    folder = tmp_path / "cache"
    (folder / "prefixes").mkdir(parents=True)
    shutil.copy(models.parents[1] / "stored" / "cache-limit-1.json", folder / "sluice-cache.json")
    fill(folder, 6)
    run()
    assert size_in_gib(folder) in (2, 3)
