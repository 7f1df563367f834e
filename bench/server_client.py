"""Starts `sluice serve`, and notes when each streamed token arrives."""

import json
import random
import re
import subprocess
import threading
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cells import THREADS


@contextmanager
def serving(sluice: Path, model: Path | str, *flags: object) -> Iterator[str]:
    """Yields the server's address."""
    command = [
        sluice.absolute(),
        "serve",
        model,
        "--port",
        0,
        "--threads",
        THREADS,
        *flags,
    ]
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True) as server:
        try:
            notes = ""
            while not (found := re.search(r"Listening on (\S+)", notes)):
                if not server.stderr or not (line := server.stderr.readline()):
                    raise SystemExit(f"The server did not start: {notes}")
                notes += line
            yield found[1]
        finally:
            server.terminate()


def random_prompt(tokens: int) -> list[int]:
    return random.choices(range(1000, 30000), k=tokens)


class Stream(threading.Thread):
    """One request, which starts at once."""

    def __init__(self, url: str, prompt: list[int], tokens: int) -> None:
        super().__init__(daemon=True)
        body = {"prompt": prompt, "max_tokens": tokens, "stream": True, "ignore_eos": True}
        self.request = urllib.request.Request(f"{url}/v1/completions", json.dumps(body).encode())
        self.arrivals: list[float] = []
        self.has_begun = threading.Event()
        self.leave = threading.Event()
        self.sent = time.monotonic()
        self.start()

    def run(self) -> None:
        try:
            with urllib.request.urlopen(self.request) as response:
                for line in response:
                    if self.leave.is_set():
                        return
                    if b'"finish_reason":null' in line:
                        self.arrivals.append(time.monotonic())
                        self.has_begun.set()
        finally:
            self.has_begun.set()

    def seconds_to_first_token(self) -> float:
        self.join()
        return self.arrivals[0] - self.sent
