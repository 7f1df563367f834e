import json
import signal
import socket

import pytest

from serving import ENDLESS, ROOMY, read_until, wait_until, wire

ASK = {"prompt": "a", "max_tokens": 1}


@pytest.mark.parametrize(
    "how", [{"flags": ["--api-key", "s3cret"]}, {"env": {"SLUICE_API_KEY": "s3cret"}}]
)
def test_the_key_guards_the_api_alone(serve, models, how):
    server = serve(models / "qwen3", *how.get("flags", []), env=how.get("env"))
    for given, status in (
        ("", 401),
        ("Bearer s3cre", 401),
        ("s3cret", 401),
        ("bearer s3cret", 200),
    ):
        assert server.request("/v1/completions", ASK, {"Authorization": given})[0] == status
        assert server.request("/v1/models", None, {"Authorization": given})[0] == status
    assert [server.request(path)[0] for path in ("/", "/health", "/metrics")] == [200] * 3


def test_a_public_address_without_a_key_is_warned_of(refusal, sluice, tmp_path):
    # The model is missing, so nothing ever listens there.
    command = ("serve", tmp_path / "none.gguf", "--host", "0.0.0.0", "--port", 0)
    assert "Warning" in sluice(*command, status=1).stderr
    assert "Warning" not in refusal(*command, "--api-key", "k")


def test_only_loopback_names_are_answered(serve, models):
    server = serve(models / "qwen3", "--allow-host", "Proxy.example")
    assert "http://127.0.0.1:" in server.log()
    for host in ("localhost:1", "[::1]:1", "[::1]", "127.0.0.2", "proxy.example:443"):
        assert server.request("/health", None, {"Host": host})[0] == 200
    for host in ("other.example", "127.0.0.1.other.example", "localhost.other.example"):
        status, _, text = server.request("/health", None, {"Host": host})
        assert (status, "--allow-host" in text) == (403, True)


def test_other_sites_get_in_only_when_listed(serve, models):
    server = serve(models / "qwen3", "--cors", "http://app.example", "--api-key", "k")
    for origin, status, allowed in (
        (server.url, 200, None),
        ("http://app.example", 200, "http://app.example"),
        ("http://other.example", 403, None),
        ("null", 403, None),
    ):
        for body, method, key in ((None, "OPTIONS", ""), (ASK, "POST", "Bearer k")):
            reply = server.request(
                "/v1/completions", body, {"Origin": origin, "Authorization": key}, method
            )
            assert (reply[0], reply[1]["Access-Control-Allow-Origin"]) == (status, allowed)


@pytest.mark.parametrize(
    ("path", "body", "status", "word"),
    [
        ("/v1/completions", b"[" * 100000, 400, "nests"),
        ("/v1/completions", b'{"prompt": "\xff"}', 400, "UTF-8"),
        ("/v1/completions", b"[]", 400, "object"),
        ("/v1/completions", None, 405, "POST"),
        ("/chat/completions", ASK, 404, "/v1"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_what_is_no_request(server, path, body, status, word):
    reply = server.request(path, body)
    assert reply[0] == status
    assert word in json.loads(reply[2])["error"]["message"]


def test_the_ways_of_http(server):
    with server.connect(b"\x16\x03\x01 hello") as connection:
        assert read_until(connection).startswith(b"HTTP/1.1 400")
    with server.connect(wire(ASK | {"stream": True}, version="1.0")) as connection:
        assert read_until(connection).endswith(b"}\n\ndata: [DONE]\n\n")
    last = b"HEAD /health HTTP/1.1\r\nConnection: close\r\n\r\n"
    with server.connect(wire(ASK) + wire(ASK | {"stream": True}) + last) as connection:
        received = read_until(connection)
        assert (received.count(b"HTTP/1.1 200"), received[-4:]) == (3, b"\r\n\r\n")
    head, _, body = wire(ASK).partition(b"\r\n\r\n")
    with server.connect(head + b"\r\nExpect: 100-continue\r\n\r\n") as connection:
        assert read_until(connection, b"\r\n\r\n") == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(body)
        assert read_until(connection, b"usage").startswith(b"HTTP/1.1 200")


def test_slow_clients_are_dropped(serve, models):
    server = serve(models / "qwen3", *ROOMY, "--client-timeout", 1)
    for sent in (b"", b"POST /v1/comp", wire(ASK)[:-3]):
        with server.connect(sent) as connection:
            assert read_until(connection) == b""
    with server.connect(wire(ENDLESS | {"stream": True, "logprobs": 20, "n": 8})):
        server.wait_for_load(8)
        server.wait_for_load(0)


def test_idle_connections_give_way(server):
    with server.connect(wire(ENDLESS)):
        server.wait_for_load(1)
        idle = [server.connect() for _ in range(400)]
        assert server.complete(max_tokens=1).choices
        assert read_until(idle[0]) == b""
        server.wait_for_load(1)
        for connection in idle:
            connection.close()


def test_no_prompt_is_logged(serve, models):
    server = serve(models / "qwen3", "--verbose")
    server.complete("private words")
    server.request("/v1/completions", b'{"prompt": "private words')
    server.request("/private")
    server.stop()
    assert "Answered" in server.log() and "status 400" in server.log()
    assert "private" not in server.log()


def test_sigterm_finishes_what_is_in_hand(serve, models):
    server = serve(models / "qwen3", *ROOMY, "--parallel", 1)
    hog, idle = server.connect(wire(ENDLESS)), server.connect()
    server.wait_for_load(1)
    queued = server.connect(wire(ASK | {"stream": True}))
    server.wait_for_load(1, 1)
    server.process.send_signal(signal.SIGTERM)
    assert read_until(idle) == b""
    with pytest.raises(ConnectionRefusedError):
        server.connect()
    hog.close()
    assert b"[DONE]" in read_until(queued)
    assert server.process.wait(60) == 0


def test_a_second_signal_ends_at_once(serve, models):
    server = serve(models / "qwen3", *ROOMY)
    with server.connect(wire(ENDLESS)):
        server.wait_for_load(1)
        server.process.send_signal(signal.SIGINT)
        wait_until(lambda: "Finishing" in server.log())
        server.stop()


def test_mistakes_in_the_flags(refusal, models):
    model = models / "qwen3"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in refusal("serve", model, "--port", taken.getsockname()[1])
    for flags in (
        ["--port", 70000],
        ["--api-key", ""],
        ["--cors", "app"],
        ["--cache-size", "1GB"],
        ["--json"],
    ):
        assert flags[0] in refusal("serve", model, *flags, status=2)
    assert "--cache-tokens" in refusal(
        "serve", model, "--port", 0, "--context", 512, "--cache-tokens", 256
    )
