"""Each row of docs/limits.md is refused, by a process with little time and memory."""

import json
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

import scripted
from serving import HELLO, Server

DOCUMENT = Path(__file__).resolve().parents[3] / "docs" / "limits.md"
LIMITS = dict(re.findall(r"^\| (.+?) \| (\d+(?:,\d+)*(?: .iB)?)", DOCUMENT.read_text(), re.M))
MIB = 1 << 20


def of_size(name, size, start=b"{"):
    def change(folder):
        with (folder / name).open("wb") as file:
            file.write(start)
            file.truncate(size)

    return change


def holding(name, text):
    return lambda folder: (folder / name).write_text(text() if callable(text) else text)


def config(**keys):
    return holding("config.json", json.dumps({"model_type": "llama"} | keys))


def template(text):
    return holding("chat_template.jinja", text)


def tokenizer(change):
    def apply(folder):
        path = folder / "tokenizer.json"
        parts = json.loads(path.read_text())
        change(parts)
        path.write_text(json.dumps(parts))

    return apply


def gguf(keys, rest=b""):
    return of_size("a.gguf", 300 * MIB, b"GGUF" + struct.pack("<IQQ", 3, 0, keys) + rest)


def added(count, text):
    tokens = ({"id": 300 + i, "content": f"{text}{i}", "special": False} for i in range(count))
    return tokenizer(lambda parts: parts["added_tokens"].extend(tokens))


RUN = ("run", ".", "hi", "--max-tokens", "1")
GGUF = ("run", "a.gguf", "hi")
LOOP = "{% for i in range(99999) %}"
COMMANDS = {
    "A JSON file": (of_size("config.json", 129 * MIB), RUN),
    "Levels of JSON": (holding("config.json", '{"a":' * 100000), RUN),
    "A safetensors header": (
        of_size("model.safetensors", 18 * MIB, struct.pack("<Q", 17 * MIB) + b"{"),
        RUN,
    ),
    "A GGUF header": (gguf(1, struct.pack("<Q", 280 * MIB)), GGUF),
    "Keys or tensors in a GGUF file": (gguf(65537), GGUF),
    "Layers": (config(num_hidden_layers=1025), RUN),
    "Heads": (config(num_attention_heads=1025), RUN),
    "Values in a head": (config(head_dim=1026), RUN),
    "Hidden or feed-forward width": (config(intermediate_size=MIB + 1), RUN),
    "Experts in all layers": (
        config(model_type="qwen3_moe", num_hidden_layers=1, num_experts=131073),
        RUN,
    ),
    "Taps of a convolution": (config(model_type="qwen3_5", linear_conv_kernel_dim=17), RUN),
    "Context": (config(max_position_embeddings=16 * MIB + 1), RUN),
    "Tokens of a tokenizer": (
        tokenizer(lambda parts: parts["model"]["vocab"].update(far=2 * MIB)),
        RUN,
    ),
    "Merges": (tokenizer(lambda parts: parts["model"].update(merges=["t h"] * (4 * MIB + 1))), RUN),
    "Added tokens": (added(65537, "a"), RUN),
    "Bytes of a token": (added(1, "a" * 4097), RUN),
    "A template": (of_size("chat_template.jinja", MIB + 1), RUN),
    "Levels of a template": (template("{{" + "(" * 9999 + "1" + ")" * 9999 + "}}"), RUN),
    "Items of a template's `range()`": (template("{{ range(100001) }}"), RUN),
    "Steps of a template": (template("{{ 'a' * 200000000 }}"), RUN),
    "Bytes that a template makes": (template(LOOP * 2 + "{% endfor %}" * 2), RUN),
    "A document or a prompt": (
        holding("a.txt", lambda: "a" * 257 * MIB),
        (*RUN, "--file", "a.txt"),
    ),
    "An HTML file": (holding("a.html", lambda: "a" * 17 * MIB), (*RUN, "--file", "a.html")),
    "A hardware file": (of_size("a.json", 65537), ("plan", ".", "--hardware", "a.json")),
}

CHAT = "/v1/chat/completions"
TOOL = {"type": "function", "function": {"name": "f"}}
FILE = {"type": "file", "file": {"file_data": "YQ=="}}
WIDE = {
    "type": "object",
    "properties": {str(i): {"anyOf": [{"const": j} for j in range(30)]} for i in range(1000)},
}
REQUESTS = {
    "A request's body": (CHAT, lambda: b" " * 17 * MIB),
    "A request's headers": ("/" + "a" * 40000, lambda: None),
    "Values in a request": (CHAT, lambda: [0] * (MIB + 1)),
    "Keys of an object in a request": (CHAT, lambda: dict.fromkeys(range(1025))),
    "Tools": (CHAT, lambda: {"messages": HELLO, "tools": [TOOL] * 513}),
    "Files in a request": (CHAT, lambda: {"messages": [{"role": "user", "content": [FILE] * 257}]}),
    "Stop strings": (CHAT, lambda: {"messages": HELLO, "stop": ["a"] * 65}),
    "Choices": (CHAT, lambda: {"messages": HELLO, "n": 129}),
    "Texts to embed or rerank": ("/v1/embeddings", lambda: {"input": ["a"] * 2049}),
    "Parts of a schema": (
        CHAT,
        lambda: {
            "messages": HELLO,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "a", "schema": WIDE},
            },
        },
    ),
}
# These two limits grow with the request, so their messages have other figures.
WORDS = {"Steps of a template": "steps", "Bytes that a template makes": "of values"}


@pytest.fixture(scope="module")
def capped(sluice_binary):
    """Sanitizers reserve terabytes, and are many times slower."""
    is_sanitized = sluice_binary.parent.name.endswith("san")
    return () if is_sanitized else ("prlimit", "--cpu=20", f"--as={2 << 30}")


@pytest.fixture(scope="module")
def small_server(sluice_binary, models, capped, tmp_path_factory):
    folder = shutil.copytree(models / "qwen3", tmp_path_factory.mktemp("limits") / "model")
    (folder / "chat_template.jinja").write_text(scripted.template("tagged"))
    server = Server(sluice_binary, folder, "--threads", 1, launcher=capped)
    yield server
    server.stop()


def assert_names_limit(row, message):
    assert WORDS.get(row, LIMITS[row]).replace(",", "") in re.sub(r",|\.0", "", message)


def test_every_row_has_a_case():
    assert list(LIMITS) == [*COMMANDS, *REQUESTS]


@pytest.mark.parametrize("row", COMMANDS)
def test_a_file_is_refused(sluice_binary, capped, copy_model, row):
    change, command = COMMANDS[row]
    folder = copy_model("qwen3")
    change(folder)
    done = subprocess.run(
        [*capped, sluice_binary, *command], cwd=folder, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1), done.stderr
    assert_names_limit(row, done.stderr)


@pytest.mark.parametrize("row", REQUESTS)
def test_a_request_is_refused(small_server, row):
    path, body = REQUESTS[row]
    status, _, text = small_server.request(path, body())
    assert status in (400, 413, 431)
    assert_names_limit(row, json.loads(text)["error"]["message"])
    assert small_server.request("/health")[0] == 200
