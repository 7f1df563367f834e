#!/usr/bin/env python3
"""Times `sluice serve` from a client's side, on a file of make_models.py. A rerun resumes.

The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import sys
import tempfile
from itertools import pairwise
from pathlib import Path
from statistics import median

from cells import THREADS
from compare import processor
from programs import fingerprint, output_of
from results import Record, Results
from server_client import Stream, random_prompt, serving

STREAMS = 8
PROMPT = 32
ANSWER = 96
PEER_SETTINGS = ("-fa on", "-fa off", "-fa on -kvu", "-fa off -kvu")


def decoding_rate(url: str, count: int) -> float:
    """Tokens a second while all the streams are decoding."""
    streams = [Stream(url, random_prompt(PROMPT), ANSWER) for _ in range(count)]
    for stream in streams:
        stream.join()
    begin = max(stream.arrivals[0] for stream in streams)
    end = min(stream.arrivals[-1] for stream in streams)
    inside = [[t for t in stream.arrivals if begin <= t <= end] for stream in streams]
    return sum((len(times) - 1) / (times[-1] - times[0]) for times in inside)


def peer_rate(args: argparse.Namespace, setting: str) -> float:
    flags = (
        f"-c 2048 -npp {PROMPT} -ntg {ANSWER} -npl {STREAMS} -t {THREADS} -tb {THREADS} "
        f"--output-format jsonl {setting}"
    )
    lines = output_of(args.peer, "-m", args.model, *flags.split(), with_stderr=True).splitlines()
    return float(next(json.loads(line)["speed_tg"] for line in lines if "speed_tg" in line))


def measure_rates(args: argparse.Namespace, results: Results) -> Record:
    for setting in PEER_SETTINGS:
        if setting not in results.peer_trials(args.model.name):
            results.add("trial", args.model.name, setting=setting, peer=peer_rate(args, setting))
    best = max(PEER_SETTINGS, key=results.peer_trials(args.model.name).__getitem__)
    with serving(args.sluice, args.model, *args.flags) as url:
        rates = {"one": decoding_rate(url, 1), "many": decoding_rate(url, STREAMS)}
    return rates | {"peer": peer_rate(args, best), "setting": best}


def measure_stall(args: argparse.Namespace, _: Results) -> Record:
    with serving(args.sluice, args.model, *args.flags) as url:
        others = [Stream(url, random_prompt(PROMPT), 8000) for _ in range(3)]
        for other in others:
            other.has_begun.wait()
        seconds = Stream(url, random_prompt(8192), 1).seconds_to_first_token()
        for other in others:
            if not other.is_alive():
                sys.exit("A stream ended before the long prompt had been read.")
            other.leave.set()
    gaps = [b - a for other in others for a, b in pairwise(other.arrivals)]
    return {"longest": max(gaps), "usual": median(gaps), "prompt": seconds}


def evict_from_memory(folder: Path) -> None:
    os.sync()
    for path in folder.rglob("*.kv"):
        with path.open() as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure_cache(args: argparse.Namespace, _: Results) -> Record:
    prefix = random_prompt(4096)

    def ask(url: str) -> float:
        return Stream(url, prefix + random_prompt(16), 1).seconds_to_first_token()

    with tempfile.TemporaryDirectory(dir=args.results.parent) as folder:
        with serving(args.sluice, args.model, "--cache-dir", folder, *args.flags) as url:
            seconds = {"cold": ask(url), "memory": ask(url)}
        evict_from_memory(Path(folder))
        with serving(args.sluice, args.model, "--cache-dir", folder, *args.flags) as url:
            return seconds | {"disk": ask(url)}


PARTS = {"rates": measure_rates, "stall": measure_stall, "cache": measure_cache}


def report(part: str, rounds: list[Record]) -> list[tuple[str, bool]]:
    """Rows of the table, each with whether it meets its target."""
    mid = {key: median(r[key] for r in rounds) for key, v in rounds[0].items() if type(v) is float}
    if part == "stall":
        longest = max(r["longest"] for r in rounds)
        detail = f"usually {mid['usual']:.2f} s; the prompt takes {mid['prompt']:.0f} s"
        return [(f"Longest wait during an 8K prompt | {longest:.2f} s | {detail}", longest <= 0.5)]

    def ratio(name: str, top: str, bottom: str, unit: str, least: float) -> tuple[str, bool]:
        value = mid[top] / mid[bottom]
        return f"{name} | {value:.2f}x | {mid[top]:.3g} / {mid[bottom]:.3g} {unit}", value >= least

    if part == "rates":
        peer = f"llama.cpp's batch (`{rounds[-1]['setting']}`)"
        return [
            ratio(f"{STREAMS} streams / one", "many", "one", "tokens a second", 3),
            ratio(f"{STREAMS} streams / {peer}", "many", "peer", "tokens a second", 1),
        ]
    return [
        ratio("First token, uncached / 4K cached in memory", "cold", "memory", "s", 20),
        ratio("First token, uncached / 4K cached, after a restart", "cold", "disk", "s", 20),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sluice", type=Path, required=True, help="the sluice program")
    parser.add_argument("--peer", type=Path, required=True, help="llama.cpp's llama-batched-bench")
    parser.add_argument("--model", type=Path, required=True, help="such as Qwen3-0.6B-Q8_0.gguf")
    parser.add_argument("--results", type=Path, required=True, help="a JSON Lines file")
    parser.add_argument("--rounds", type=int, default=3, help="samples a part (default: 3)")
    parser.add_argument("--only", choices=PARTS)
    args = parser.parse_args()
    # The files have no tokenizer, and random weights take their format from the flag.
    args.flags = ("--random-weights", "--quant", args.model.stem.rpartition("-")[2].lower())

    programs = {"sluice": fingerprint(args.sluice), "peer": fingerprint(args.peer)}
    results = Results(args.results, {"processor": processor()} | programs)
    cells = {part: f"{args.model.name} {part}" for part in PARTS if args.only in (None, part)}
    for finished in range(args.rounds):
        for part, cell in cells.items():
            if len(results.rounds(cell)) <= finished:
                results.add("round", cell, **PARTS[part](args, results))

    rows = [row for part, cell in cells.items() for row in report(part, results.rounds(cell))]
    print("| Measure | Result | From |\n|---|--:|---|")
    for row, is_met in rows:
        print(f"| {row}{'' if is_met else ' (under its target)'} |")
    print(f"\n{args.model.name} on {results.setup['processor']}, {THREADS} threads.")
    return 0 if all(is_met for _, is_met in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
