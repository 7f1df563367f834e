#!/usr/bin/env python3
"""Times the first token of a long real prompt: dense, sparse, and in the faster peer.

All read one GGUF file. The peers' speed does not depend on the text, so they read their own random
tokens. A rerun resumes.
"""

import argparse
import json
from pathlib import Path
from statistics import median

from cells import PREFILL, THREADS, Workload
from compare import processor
from peers import PEERS, extra_of
from programs import fingerprint, output_of
from results import Results

PROMPT = Workload("first token", prompt=7680, repeat=1)
MODES = ("dense", "sparse")


def sluice_seconds(args: argparse.Namespace, mode: str) -> float:
    flags = f"--prompt {PROMPT.prompt} --generate 0 --repeat 1 --threads {THREADS} --prefill {mode}"
    output = output_of(
        args.sluice, "bench", args.model, "--file", args.haystack, "--json", *flags.split()
    )
    return PROMPT.prompt / float(json.loads(output)["prefill_tokens_per_s"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sluice", type=Path, required=True, help="the sluice program")
    for key, peer in PEERS.items():
        parser.add_argument(f"--{key}", type=Path, required=True, help=f"{peer.name}'s llama-bench")
    parser.add_argument("--model", type=Path, required=True, help="a GGUF file with real weights")
    parser.add_argument("--haystack", type=Path, required=True, help="a text file of prose")
    parser.add_argument("--results", type=Path, required=True, help="a JSON Lines file")
    parser.add_argument("--rounds", type=int, default=3, help="samples of each (default: 3)")
    args = parser.parse_args()
    setup = {name: fingerprint(getattr(args, name)) for name in ("sluice", "haystack", *PEERS)}
    results = Results(args.results, {"processor": processor()} | setup)
    cell = args.model.name

    def peer_seconds(key: str, setting: str) -> float:
        return PROMPT.prompt / PEERS[key].rate(getattr(args, key), args.model, PROMPT, setting)

    fresh, tried = {}, {}
    for key, peer in PEERS.items():
        # A short prompt settles the extra flags.
        for setting in (*peer.switches, *(f"{s} {peer.prefill_extra}" for s in peer.switches)):
            if setting not in results.peer_trials(f"{cell} short", key):
                rate = peer.rate(getattr(args, key), args.model, PREFILL, setting)
                results.add("trial", f"{cell} short", setting=setting, **{key: rate})
        short = results.peer_trials(f"{cell} short", key)
        extra = extra_of(max(short, key=short.__getitem__))
        for setting in (f"{switch} {extra}".strip() for switch in peer.switches):
            if setting not in results.peer_trials(cell, key):
                fresh[key, setting] = seconds = peer_seconds(key, setting)
                results.add("trial", cell, setting=setting, **{key: seconds})
            tried[key, setting] = results.peer_trials(cell, key)[setting]
    best = min(tried, key=tried.__getitem__)
    while len(results.rounds(cell)) < args.rounds:
        theirs = fresh.pop(best, None) or peer_seconds(*best)
        results.add("round", cell, peer=theirs, **{m: sluice_seconds(args, m) for m in MODES})

    middle = {key: median(r[key] for r in results.rounds(cell)) for key in ("peer", *MODES)}
    print("| Engine | First token | Sooner |\n|---|--:|--:|")
    print(f"| {PEERS[best[0]].name} `{best[1]}` | {middle['peer']:.1f} s | |")
    for mode in MODES:
        print(f"| Sluice, {mode} | {middle[mode]:.1f} s | {middle['peer'] / middle[mode]:.2f}x |")
    print(f"\n{cell} on {results.setup['processor']}, {THREADS} threads.")
    print("Sparse prefill drops tokens, and its answer may differ. The others read them all.")


if __name__ == "__main__":
    main()
