"""Starts `sluice serve` on a free loopback port, and talks to it."""

import functools
import json
import os
import re
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path

import anthropic
import openai
from prometheus_client.parser import text_string_to_metric_families

PATIENCE = 120
HELLO = [{"role": "user", "content": "Hello"}]
# With this context, neither ends while a test waits.
ROOMY = ("--context", 400000, "--cache-tokens", 1000000)
ENDLESS = {"prompt": "go", "max_tokens": 390000, "ignore_eos": True}
LONG_TEXT = "".join(f"{i} " for i in range(55000))


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def wire(body, path="/v1/completions", version="1.1"):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    head = f"POST {path} HTTP/{version}\r\nHost: localhost\r\nContent-Length: {len(data)}\r\n\r\n"
    return head.encode() + data


def read_until(connection, mark=None):
    """Or until the server closes."""
    received = b""
    while not (mark and mark in received) and (part := connection.recv(65536)):
        received += part
    return received


class Server:
    def __init__(self, binary, *args, env=None, preexec_fn=None, launcher=()):
        self.folder = tempfile.TemporaryDirectory()
        self.log_path = Path(self.folder.name, "log")
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(
                [*launcher, binary, "serve", *map(str, args), "--port", "0"],
                stdout=log,
                stderr=log,
                env=os.environ | (env or {}),
                preexec_fn=preexec_fn,
            )
        self.port = int(wait_until(self.find_port))
        self.url = f"http://127.0.0.1:{self.port}"
        self.client = openai.OpenAI(
            base_url=f"{self.url}/v1", api_key="unused", max_retries=0, timeout=PATIENCE
        )

    @functools.cached_property
    def anthropic(self):
        return anthropic.Anthropic(
            base_url=self.url, api_key="unused", max_retries=0, timeout=PATIENCE
        )

    def find_port(self):
        assert self.process.poll() is None, self.log()
        found = re.search(r"Listening on http://\S+:(\d+) ", self.log())
        return found and found[1]

    def log(self):
        return self.log_path.read_text()

    def chat(self, messages=HELLO, **fields):
        return self.client.chat.completions.create(
            **{"model": "any", "messages": messages} | fields
        )

    def complete(self, prompt="Hello", **fields):
        return self.client.completions.create(model="any", prompt=prompt, **fields)

    def request(self, path, body=None, headers=None, method=None):
        """Returns the status, the headers and the text."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, headers or {}, method=method)
        try:
            response = urllib.request.urlopen(request, timeout=PATIENCE)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.headers, response.read().decode()

    def connect(self, data=b""):
        connection = socket.create_connection(("127.0.0.1", self.port), PATIENCE)
        connection.sendall(data)
        return connection

    def samples(self):
        families = text_string_to_metric_families(self.request("/metrics")[2])
        return {s.name: (family.type, s) for family in families for s in family.samples}

    def metric(self, name):
        return self.samples()[f"vllm:{name}"][1].value

    def wait_for_load(self, running, waiting=0):
        names = ("num_requests_running", "num_requests_waiting")
        wait_until(lambda: [self.metric(name) for name in names] == [running, waiting])

    def stop(self):
        if self.process.returncode is not None:
            return
        self.client.close()
        self.process.terminate()
        try:
            assert self.process.wait(PATIENCE) == 0, self.log()
        finally:
            self.process.kill()
