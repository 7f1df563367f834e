"""Many clients at once. Nothing here is timed: bench/serve.py measures the waits."""

import contextlib
import json
import random
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openai
import pytest

from serving import ENDLESS, HELLO, LONG_TEXT, ROOMY, read_until, wait_until, wire


def ask(server, seed, max_tokens=150):
    """Returns the scored tokens, and how much of the prompt was cached."""
    prompt = [5] * 100 + random.Random(seed).choices(range(5, 250), k=40 + 23 * seed)
    reply = server.complete(
        prompt,
        max_tokens=max_tokens,
        logprobs=2,
        temperature=seed % 2,
        seed=seed,
        extra_body={"ignore_eos": True},
    )
    return reply.choices[0].logprobs, reply.usage.prompt_tokens_details.cached_tokens


@pytest.mark.parametrize("model", ["qwen3", "gemma3", "gemma4", "gpt_oss"])
def test_the_same_logprobs_alone_in_a_crowd_preempted_and_cached(serve, models, tmp_path, model):
    seeds = range(9)
    alone = serve(models / model, "--cache-dir", tmp_path, "--threads", 1)
    expected = [ask(alone, seed)[0] for seed in seeds]
    from_disk = serve(models / model, "--cache-dir", tmp_path)
    for server, least in ((alone, 139), (from_disk, 128)):
        replies = [ask(server, seed) for seed in seeds]
        assert [scores for scores, _ in replies] == expected
        assert min(cached for _, cached in replies) >= least

    for flags in ([], ["--cache-tokens", 512, "--chunk", 37]):
        crowded = serve(models / model, *flags)

        def crowd_has_been_tested(server=crowded, is_tight=bool(flags)):
            with ThreadPoolExecutor(len(seeds)) as pool:
                assert list(pool.map(lambda seed: ask(server, seed)[0], seeds)) == expected
            return not is_tight or server.metric("num_preemptions_total") > 0

        wait_until(crowd_has_been_tested)
        assert crowded.metric("kv_cache_usage_perc") == 0


def test_a_second_turn_and_a_retry_on_a_window_model(serve, models):
    server = serve(models / "gemma3", "--context", 4096)
    first = [{"role": "user", "content": LONG_TEXT[:1500]}]
    reply = server.chat(first, max_tokens=200, extra_body={"ignore_eos": True})
    length = reply.usage.prompt_tokens
    edited = [{"role": "user", "content": LONG_TEXT[:1000] + "?"}]
    for messages, least in (
        (first, length - 1),
        ([*first, reply.choices[0].message, *HELLO], length),
        (edited, 960),
    ):
        assert (
            server.chat(messages, max_tokens=1).usage.prompt_tokens_details.cached_tokens >= least
        )


def progress(received):
    return [int(read) for read in re.findall(rb": prefill (\d+)/", received)]


def test_others_are_served_while_a_long_prompt_is_read(server):
    with server.complete(
        "go", max_tokens=390000, stream=True, extra_body={"ignore_eos": True}
    ) as other:
        with server.connect(wire({"prompt": LONG_TEXT, "stream": True})) as long:
            received = read_until(long, b": prefill")
            assert received.startswith(b"HTTP/1.1 200")
            before = server.metric("generation_tokens_total")
            wait_until(lambda: server.metric("generation_tokens_total") > before + 50)
            assert server.chat(max_tokens=20).choices
            received += long.recv(1 << 20)
            assert b"data:" not in received
            assert progress(received) == sorted(set(progress(received)))
            assert float(re.findall(rb"\n: seconds left ([\d.]+)\n\n", received)[-1]) > 0
        assert next(other)
    server.wait_for_load(0)


def test_the_python_client_outlasts_its_read_timeout(serve, models):
    server = serve(models / "qwen3", *ROOMY, "--parallel", 1)
    hog = server.connect(wire(ENDLESS))
    server.wait_for_load(1)
    with server.connect(wire({"prompt": "a", "stream": True})) as watcher:
        stream = server.chat(max_tokens=2, stream=True, timeout=3)
        with ThreadPoolExecutor(1) as pool:
            chunks = pool.submit(list, stream)
            received = b""
            while received.count(b":\n\n") < 4:
                received += watcher.recv(4096)
            hog.close()
            assert chunks.result()[-1].choices[0].finish_reason == "length"


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_stops_its_work(serve, models, stream):
    server = serve(models / "qwen3", *ROOMY, "--parallel", 1)
    with server.connect(wire(ENDLESS | {"stream": stream})):
        wait_until(lambda: server.metric("generation_tokens_total") > 0)
        with server.connect(wire({"prompt": "queued", "stream": stream})):
            server.wait_for_load(1, 1)
        server.wait_for_load(1)
    server.wait_for_load(0)

    with server.connect(wire({"prompt": LONG_TEXT, "stream": stream})):
        wait_until(lambda: server.metric("kv_cache_usage_perc") > 3000 / 1000000)
    server.wait_for_load(0)
    assert server.metric("kv_cache_usage_perc") == 0
    with server.connect(wire({"prompt": LONG_TEXT, "stream": True})) as retry:
        assert progress(read_until(retry, b": prefill"))[0] >= 2900


def test_a_full_queue_says_when_to_retry(serve, models):
    server = serve(models / "qwen3", *ROOMY, "--parallel", 1, "--queue", 1)
    with server.connect(wire(ENDLESS)), server.connect(wire(ENDLESS)):
        server.wait_for_load(1, 1)
        with pytest.raises(openai.RateLimitError) as caught:
            server.chat(stream=True)
        assert int(caught.value.response.headers["Retry-After"]) > 0
        assert server.request("/health")[0] == 200
    server.wait_for_load(0)
    assert len(server.chat(n=5, max_tokens=2).choices) == 5


def test_one_request_cannot_take_every_place(server):
    with server.connect(wire(ENDLESS | {"n": 128})):
        server.wait_for_load(8)
        assert server.chat(max_tokens=1).choices
    server.wait_for_load(0)


def test_the_metrics_that_llm_d_reads(server):
    with server.connect(wire(ENDLESS)):
        server.wait_for_load(1)
        samples = server.samples()
    for name in (
        "num_requests_waiting",
        "num_requests_running",
        "kv_cache_usage_perc",
        "cache_config_info",
    ):
        assert samples[f"vllm:{name}"][0] == "gauge"
    assert 0 < samples["vllm:kv_cache_usage_perc"][1].value < 1
    assert samples["vllm:cache_config_info"][1].labels == {
        "block_size": "64",
        "num_gpu_blocks": "15625",
    }


def test_a_soak_leaves_every_page_free_and_memory_flat(serve, models):
    # ASan would otherwise keep what is freed.
    server = serve(
        models / "gemma3",
        "--cache-tokens",
        768,
        "--parallel",
        12,
        env={"ASAN_OPTIONS": "quarantine_size_mb=1"},
    )
    shaped = {"type": "json_schema", "json_schema": {"schema": {"items": {"type": "integer"}}}}

    def one(seed):
        rng = random.Random(seed)
        text = LONG_TEXT[: rng.randrange(300)] + rng.randbytes(rng.randrange(1, 100)).hex()
        body = {"messages": [{"role": "user", "content": text}], "seed": seed, "temperature": 1}
        body |= {"max_tokens": rng.randrange(1, 30), "stream": rng.random() < 0.5}
        body |= rng.choice(
            [
                {},
                {"n": 3},
                {"logprobs": True, "top_logprobs": 3},
                {"stop": "a"},
                {"response_format": shaped},
            ]
        )
        path = "/v1/chat/completions"
        if seed % 6 == 0:
            data = wire(body | {"max_tokens": 500, "stream": True}, path)
            with server.connect(
                data[: rng.choice([20, len(data) - 9, len(data), len(data)])]
            ) as leaver:
                leaver.settimeout(rng.choice([0.0001, 0.02]))
                with contextlib.suppress(TimeoutError):
                    read_until(leaver, b"data:")
        elif seed % 6 == 1:
            bad = rng.choice(
                [
                    json.dumps(body).encode()[:-5],
                    b"[" * 999,
                    b"\xff",
                    body | {"n": -1},
                    {"messages": [{"role": "user", "content": "x" * 3000}]},
                ]
            )
            assert server.request(path, bad)[0] == 400
        else:
            status, _, reply = server.request(path, body)
            assert (status, re.search(r'"finish_reason":"(stop|length)"', reply) is None) == (
                200,
                False,
            )

    def run(seeds):
        with ThreadPoolExecutor(12) as pool:
            list(pool.map(one, seeds))
        server.wait_for_load(0)
        assert server.metric("kv_cache_usage_perc") == 0
        process = Path(f"/proc/{server.process.pid}")
        wait_until(lambda: len(list((process / "fd").iterdir())) < 16)
        return int(re.search(r"VmRSS:\s+(\d+)", (process / "status").read_text())[1])

    warm = run(range(500))
    assert run(range(500, 2000)) < 1.1 * warm
    assert server.metric("num_preemptions_total") > 0


def test_speculation_changes_no_logprob_and_is_counted(serve, models):
    plain, guessing = serve(models / "qwen3"), serve(models / "qwen3", "--speculate")
    expected = [ask(plain, seed)[0] for seed in range(4)]
    assert [ask(guessing, seed)[0] for seed in range(4)] == expected
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda seed: ask(guessing, seed)[0], range(4))) == expected
    assert guessing.samples()["sluice:draft_tokens_accepted_total"][1].value > 0
    assert guessing.metric("kv_cache_usage_perc") == 0
