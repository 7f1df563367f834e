"""A server keeps to its memory, as the system counts it."""

import base64
import json
import os
import random
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from serving import HELLO, read_until, wait_until, wire

MIB = 1 << 20
# Few weights and 64 KiB of cache a token, so that a few thousand tokens fill the memory.
SHAPE = {
    "model_type": "llama",
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 16,
    "num_attention_heads": 4,
    "head_dim": 256,
    "vocab_size": 512,
    "max_position_embeddings": 32768,
}
WORDS = ["the", "ferry", "leaves", "at", "noon", "and", "a", "heron", "stands", "still"]


@pytest.fixture
def hungry(serve, sluice_binary, tmp_path):
    if re.search(rb"__[at]san_init", sluice_binary.read_bytes()):
        pytest.skip("a sanitizer's own memory would be counted")
    (tmp_path / "config.json").write_text(json.dumps(SHAPE))
    return lambda *flags, **kwargs: serve(
        tmp_path / "config.json", "--random-weights", *flags, **kwargs
    )


def memory(server, label):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(rf"{label}:\s*(\d+)", status)[1]) * 1024


def prose(size, seed=0):
    chosen = random.Random(seed).choices(WORDS, k=size // 4)
    return "\n".join(" ".join(chosen[i : i + 12]) for i in range(0, len(chosen), 12))[:size]


def upload(text, name="a.txt", **fields):
    file = {"filename": name, "file_data": base64.b64encode(text.encode()).decode()}
    content = [{"type": "file", "file": file}, {"type": "text", "text": "Which ferry?"}]
    return {
        "messages": [{"role": "user", "content": content}],
        "memory": "bm25",
        "budget": 200,
        "max_tokens": 2,
    } | fields


def addresses(count):
    properties = {
        f"p{i}": {"type": "string", "format": "uri", "maxLength": 200 + i} for i in range(count)
    }
    return {"type": "object", "properties": properties, "required": list(properties)}


def ask(server, number):
    reply = server.complete([number % 256, number // 256, *[7] * 100], max_tokens=1)
    return reply.usage.prompt_tokens_details.cached_tokens


def test_idle_pages_stay_within_half_and_give_way(hungry, tmp_path):
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode != 0:
        pytest.skip("only root may show a process another /proc/meminfo")
    meminfo = tmp_path / "meminfo"

    def set_available(mib):
        with meminfo.open("r+" if meminfo.exists() else "w") as file:
            file.write(f"MemAvailable: {mib * 1024:9} kB\n")

    set_available(600)
    mount = f'mount --bind {meminfo} /proc/meminfo && exec "$0" "$@"'
    server = hungry(launcher=("unshare", "--mount", "sh", "-c", mount))
    context = server.client.models.list().data[0].max_model_len
    assert 300 * MIB < context * (64 << 10) < 480 * MIB
    for number in range(140):
        ask(server, number)
    assert 200 * MIB < memory(server, "VmRSS") <= 300 * MIB
    assert ask(server, 139) == 101

    # A long prompt may take more, while it runs.
    server.complete([9] * 5200, max_tokens=1)
    assert memory(server, "VmHWM") > 320 * MIB and memory(server, "VmRSS") <= 300 * MIB

    set_available(20)
    wait_until(lambda: memory(server, "VmRSS") < 80 * MIB)
    assert (ask(server, 139), server.process.poll()) == (0, None)


def test_huge_prompts_at_once_stay_within_the_limit(serve, hungry, models):
    server = serve(models / "qwen3", "--memory-limit", "400MiB")
    text = prose(15_000_000)
    requests = [
        ("/v1/completions", {"prompt": text}),
        ("/v1/chat/completions", {"messages": [{"role": "user", "content": text}]}),
    ] * 3
    with ThreadPoolExecutor(len(requests)) as pool:
        replies = [pool.submit(server.request, *request) for request in requests]
        assert server.chat(max_tokens=1).choices
    for reply in replies:
        status, _, message = reply.result()
        assert status == 400 and "has more than" in message
    assert memory(server, "VmHWM") < 400 * MIB

    small = serve(models / "qwen3", "--memory-limit", "200MiB")
    with ThreadPoolExecutor(2) as pool:
        for status, _, message in pool.map(lambda request: small.request(*request), requests[:2]):
            assert status == 413 and "--memory-limit" in message
    assert memory(small, "VmHWM") < 200 * MIB


def test_a_soak_stays_within_the_limit(hungry):
    server = hungry("--memory-limit", "320MiB", "--context", 2048)
    ids = "".join(f"ferry {i:x}z\n" for i in range(300_000))
    page = "<p>A <b>ferry</b>.</p>" * 150_000

    def act(seed):
        pick = random.Random(seed)
        text = prose(pick.choice([10_000, 1_000_000, 4_000_000]), seed)
        body = [
            upload(text),
            upload(ids),
            upload(page, "a.html"),
            {"messages": [{"role": "user", "content": text}]},
            {"messages": [{"role": "user", "content": text[:1500]}], "max_tokens": 8, "n": 3},
            {"messages": HELLO * 20_000, "max_tokens": 1},
            {"messages": HELLO, "max_tokens": 60, "n": 4, "logprobs": True, "top_logprobs": 20},
            {"messages": [{"role": "user", "content": "a" * 4_000_000}]},
            {
                "messages": HELLO,
                "max_tokens": 30,
                "n": 2,
                "json_schema": addresses(pick.choice([3, 200])),
            },
        ][seed % 9]
        if pick.random() < 0.7:
            return server.request("/v1/chat/completions", body)[0]
        with server.connect(wire(body | {"stream": True}, "/v1/chat/completions")):
            time.sleep(pick.random() / 2)
        return None

    with ThreadPoolExecutor(6) as pool:
        statuses = list(pool.map(act, range(70)))
    assert set(statuses) <= {200, 400, 413, 429, None} and statuses.count(200) >= 15
    assert 200 * MIB < memory(server, "VmHWM") <= 320 * MIB
    server.wait_for_load(0)
    assert server.request("/v1/chat/completions", upload(prose(3_000_000)))[0] == 200


@pytest.mark.real_model
def test_a_real_model_keeps_to_a_tight_limit(serve, hungry):
    server = serve("HuggingFaceTB/SmolLM2-135M-Instruct", "--memory-limit", "200MiB")
    bodies = [
        {"messages": HELLO, "max_tokens": 8, "json_schema": addresses(count)}
        for count in [200] + [2] * 24
    ]
    with ThreadPoolExecutor(len(bodies)) as pool:
        statuses = [
            reply[0]
            for reply in pool.map(lambda body: server.request("/v1/chat/completions", body), bodies)
        ]
    assert statuses[0] in (413, 429) and set(statuses[1:]) == {200}
    assert memory(server, "VmHWM") <= 200 * MIB


@pytest.mark.real_model
def test_named_encoders_get_their_memory_first(serve, hungry):
    server = serve(
        "HuggingFaceTB/SmolLM2-135M-Instruct", "--memory-limit", "420MiB", "--memory", "hybrid"
    )
    assert server.request("/v1/chat/completions", upload(prose(20_000), memory="hybrid"))[0] == 200
    assert memory(server, "VmHWM") <= 420 * MIB


def test_a_large_body_waits_for_room_and_a_short_one_does_not(hungry):
    server = hungry("--memory-limit", "160MiB", "--context", 256)
    request = wire({"prompt": "go", "max_tokens": 1, "user": "x" * 3_000_000})
    with server.connect(request[:1000]) as first, server.connect(request[:1000]) as second:
        assert server.complete(max_tokens=1).choices
        with ThreadPoolExecutor(1) as pool:
            pool.submit(second.sendall, request[1000:])
            second.settimeout(0.5)
            with pytest.raises(TimeoutError):
                second.recv(1)
            first.sendall(request[1000:])
            for connection in (first, second):
                connection.settimeout(120)
                assert b" 200 " in read_until(connection, b"\r\n")


def test_conversions_hold_up_no_other_request_and_end_with_their_clients(serve, models, tmp_path):
    converter = tmp_path / "bin" / "pdftotext"
    converter.parent.mkdir()
    converter.write_text(f"#!/bin/sh\ntouch {tmp_path}/$$.pid\nexec sleep 600\n")
    converter.chmod(0o755)
    server = serve(models / "qwen3", env={"PATH": f"{converter.parent}:{os.environ['PATH']}"})
    clients = [server.connect(wire(upload("%PDF-1.4"), "/v1/chat/completions")) for _ in range(3)]
    try:
        wait_until(lambda: len(list(tmp_path.glob("*.pid"))) == 3)
        assert server.chat(max_tokens=1).choices
    finally:
        for client in clients:
            client.close()
    wait_until(lambda: not any(Path("/proc", one.stem).exists() for one in tmp_path.glob("*.pid")))


@pytest.mark.parametrize("ending", ["disconnect", "signals"])
def test_indexing_an_upload_shows_progress_and_can_be_stopped(serve, models, ending):
    server = serve(models / "qwen3", "--verbose")
    body = upload("".join(f"ferry {i:x}z\n" for i in range(800_000)), stream=True)
    with server.connect(wire(body, "/v1/chat/completions")) as client:
        assert b"bytes indexed" in read_until(client, b"bytes indexed")
        if ending == "signals":
            server.process.send_signal(signal.SIGTERM)
            wait_until(lambda: "Finishing" in server.log())
            server.process.send_signal(signal.SIGTERM)
            assert b"terms written" not in read_until(client)
            assert server.process.wait(120) == 0
    if ending == "disconnect":
        wait_until(lambda: "Cancelled" in server.log())
