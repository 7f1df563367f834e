#!/usr/bin/env python3
"""Times dense, sparse and auto prefill from a client's side, on real weights. A rerun resumes.

The exit status is 1 if `auto` loses to cached dense when there is a pause between turns.
"""

import argparse
import json
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from cells import THREADS
from compare import processor
from programs import fingerprint
from results import Record, Results
from server_client import serving

MODES = ("dense", "sparse", "auto")
CROWDS = (1, 4, 8)
PAUSES = (0, 30)
DOCUMENT_WORDS = 4500
RESULT_WORDS = 250
FIRST_RESULT_WORDS = 2000
QUESTIONS = (
    "What is this text about?",
    "Who is quoted first?",
    "Which countries does it name?",
    "What does it say about work?",
    "What does the author object to?",
    "How does it end?",
)

Messages = list[dict[str, str]]


class Prose:
    """Hands out stretches of the haystack that no server has seen."""

    def __init__(self, path: Path) -> None:
        self.words = path.read_text().split()

    def take(self, count: int) -> str:
        if count > len(self.words):
            sys.exit("The haystack is too short. Give one of at least 60,000 words.")
        taken, self.words = self.words[:count], self.words[count:]
        return " ".join(taken)


def first_token(url: str, messages: Messages) -> Record:
    body = json.dumps({"messages": messages, "max_tokens": 1, "temperature": 0}).encode()
    start = time.monotonic()
    with urllib.request.urlopen(f"{url}/v1/chat/completions", body) as response:
        reply = json.load(response)
    return {
        "seconds": time.monotonic() - start,
        "tokens": reply["usage"]["prompt_tokens"],
        "mode": reply["prefill"]["mode"],
    }


def user(text: str) -> dict[str, str]:
    return {"role": "user", "content": text}


def measure_crowd(args: argparse.Namespace, count: int) -> Record:
    prose = Prose(args.haystack)
    prompts = [[user(f"{prose.take(DOCUMENT_WORDS)}\n{QUESTIONS[0]}")] for _ in range(count)]
    rates = {}
    for mode in MODES[:2]:
        with (
            serving(args.sluice, args.model, "--prefill", mode) as url,
            ThreadPoolExecutor(count) as pool,
        ):
            replies = list(pool.map(first_token, [url] * count, prompts))
        rates[mode] = sum(r["tokens"] for r in replies) / max(r["seconds"] for r in replies)
    return rates | {"tokens": median(r["tokens"] for r in replies)}


def agent_turns(prose: Prose) -> list[Messages]:
    """A system prompt and a task, a long file, and then nine shorter results."""
    messages = [{"role": "system", "content": prose.take(300)}, user("Review these files.")]
    turns = []
    for turn in range(10):
        result = prose.take(RESULT_WORDS if turn else FIRST_RESULT_WORDS)
        messages += [
            {"role": "assistant", "content": f"I will read part {turn + 1}."},
            user(f"Part {turn + 1}: {result}"),
        ]
        turns.append(list(messages))
    return turns


def document_turns(prose: Prose) -> list[Messages]:
    """A first question and five follow-ups."""
    turns = [[user(f"{prose.take(DOCUMENT_WORDS)}\n{QUESTIONS[0]}")]]
    for question in QUESTIONS[1:]:
        answer = {"role": "assistant", "content": prose.take(30)}
        turns.append([*turns[-1], answer, user(question)])
    return turns


CONVERSATIONS = {"Ten agent turns": agent_turns, "A question and five follow-ups": document_turns}


def measure_turns(args: argparse.Namespace, name: str, pause: int) -> Record:
    """Every mode gets the same turns, whatever it would have answered."""
    turns = CONVERSATIONS[name](Prose(args.haystack))
    replies: dict[str, list[Record]] = {mode: [] for mode in MODES}
    # Only `auto` works while idle. With a pause the modes take turns, and it goes last.
    for modes in [MODES] if pause else [(mode,) for mode in MODES]:
        with ExitStack() as stack:
            urls = {
                mode: stack.enter_context(serving(args.sluice, args.model, "--prefill", mode))
                for mode in modes
            }
            for messages in turns:
                for mode in modes:
                    replies[mode].append(first_token(urls[mode], messages))
                if messages is not turns[-1]:
                    time.sleep(pause)
    return {mode: sum(reply["seconds"] for reply in replies[mode]) for mode in MODES} | {
        "tokens": replies["auto"][-1]["tokens"],
        "sparse_turns": sum(reply["mode"] == "sparse" for reply in replies["auto"]),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sluice", type=Path, required=True, help="the sluice program")
    parser.add_argument("--model", required=True, help="with a context of 8,192 tokens or more")
    parser.add_argument("--haystack", type=Path, required=True, help="a text file of prose")
    parser.add_argument("--results", type=Path, required=True, help="a JSON Lines file")
    parser.add_argument("--rounds", type=int, default=3, help="samples a row (default: 3)")
    args = parser.parse_args()
    inputs = {"sluice": fingerprint(args.sluice), "haystack": fingerprint(args.haystack)}
    results = Results(args.results, {"processor": processor(), "model": args.model} | inputs)

    talks = [(name, pause) for name in CONVERSATIONS for pause in PAUSES]
    for finished in range(args.rounds):
        for count in CROWDS:
            if len(results.rounds(str(count))) <= finished:
                results.add("round", str(count), **measure_crowd(args, count))
        for name, pause in talks:
            if len(results.rounds(f"{name} {pause}")) <= finished:
                results.add("round", f"{name} {pause}", **measure_turns(args, name, pause))

    def middle(cell: str, key: str) -> float:
        return float(median(record[key] for record in results.rounds(cell)))

    print("| Prompts at once | Tokens each | Dense, tokens/s | Sparse, tokens/s | Ratio |")
    print("|--:|--:|--:|--:|--:|")
    for count in CROWDS:
        tokens, dense, sparse = (middle(str(count), key) for key in ("tokens", *MODES[:2]))
        print(f"| {count} | {tokens:,.0f} | {dense:,.0f} | {sparse:,.0f} | {sparse / dense:.2f}x |")
    print("\n| Total wait | Pause | Last prompt | Dense | Sparse | Auto | Auto's sparse turns |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    loses = False
    for name, pause in talks:
        cell = f"{name} {pause}"
        waits = " | ".join(f"{middle(cell, mode):.1f} s" for mode in MODES)
        tokens, turns = middle(cell, "tokens"), middle(cell, "sparse_turns")
        print(f"| {name} | {pause} s | {tokens:,.0f} | {waits} | {turns:.0f} |")
        loses |= pause > 0 and middle(cell, "auto") > middle(cell, "dense")
    print(f"\n{args.model} on {results.setup['processor']}, {THREADS} threads.")
    return int(loses)


if __name__ == "__main__":
    sys.exit(main())
