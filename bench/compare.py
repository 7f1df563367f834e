#!/usr/bin/env python3
"""Times Sluice and the faster of llama.cpp and ik_llama.cpp in turn. A rerun resumes.

The files come from make_models.py. The exit status is 1 if Sluice is slower in a cell, or if a cell
has no result.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import ceiling
from cells import CELLS, LARGE_CELLS, THREADS, TYPE_CELLS, Cell, sluice_rate
from peers import PEERS
from programs import fingerprint, output_of
from results import Results, read_records
from table import print_table

PROGRAMS = ("sluice", *PEERS, "limits")


def processor() -> str:
    # Virtual machines give many processors one name, so the family and model tell them apart.
    listing = subprocess.check_output(["lscpu"], text=True, env=os.environ | {"LC_ALL": "C"})
    name, *numbers = re.findall(r"^ *(Model name|CPU family|Model): +(.+)$", listing, re.MULTILINE)
    return f"{name[1]} ({', '.join(f'{key.lower()} {value}' for key, value in numbers)})"


def best_peer_rate(
    args: argparse.Namespace, model: Path, cell: Cell, results: Results
) -> tuple[str, float]:
    """The faster peer with its best setting, and a rate measured with it during this call."""

    def measure(key: str, setting: str) -> float:
        return PEERS[key].rate(getattr(args, key), model, cell.workload, setting)

    def winner(key: str, other: Cell) -> str | None:
        trials = results.peer_trials(other.name, key)
        return max(trials, key=trials.__getitem__, default=None)

    fresh, tried = {}, {}
    for key, peer in PEERS.items():
        if not getattr(args, key):
            continue
        for setting in peer.settings(cell, partial(winner, key)):
            if setting not in results.peer_trials(cell.name, key):
                fresh[key, setting] = rate = measure(key, setting)
                results.add("trial", cell.name, setting=setting, **{key: rate})
            tried[key, setting] = results.peer_trials(cell.name, key)[setting]
    key, setting = best = max(tried, key=tried.__getitem__)
    return f"{PEERS[key].name} {setting}", fresh.get(best) or measure(key, setting)


def run_round(args: argparse.Namespace, cell: Cell, results: Results) -> None:
    """A round is one record, so that one cut short leaves no half to be paired later."""
    model = args.models / cell.shape.file_name(cell.format_name)
    tensors = ceiling.read_tensors(model)
    rates = json.loads(output_of(args.limits, "--threads", THREADS))
    limit = ceiling.tokens_per_second(cell.shape, tensors, cell.workload, rates)
    ours = sluice_rate(args.sluice, model, cell.workload)
    setting, peer = best_peer_rate(args, model, cell, results)
    results.add(
        "round", cell.name, sluice=ours, peer=peer, setting=setting, limit=limit, rates=rates
    )
    print(f"{cell.name}: {ours:,.1f} against {peer:,.1f} ({setting})", file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sluice", type=Path, help="the sluice program")
    parser.add_argument("--llama", type=Path, help="llama.cpp's llama-bench")
    parser.add_argument("--ik", type=Path, help="ik_llama.cpp's llama-bench")
    parser.add_argument("--limits", type=Path, help="the program that measures the machine's rates")
    parser.add_argument("--models", type=Path, help="the folder that make_models.py filled")
    parser.add_argument("--results", type=Path, required=True, help="a JSON Lines file")
    parser.add_argument("--rounds", type=int, default=3, help="samples a cell (default: 3)")
    parser.add_argument("--large", action="store_true", help="the cells of the 8B shape instead")
    parser.add_argument("--types", action="store_true", help="the further tensor types instead")
    parser.add_argument("--only", default="", help="a regular expression, as in 'Qwen.*decode'")
    parser.add_argument(
        "--table",
        action="store_true",
        help="run nothing; without the programs, show the last ones measured",
    )
    args = parser.parse_args()

    chosen = LARGE_CELLS if args.large else TYPE_CELLS if args.types else CELLS
    cells = [c for c in chosen if re.search(args.only, c.name)]
    if not cells:
        parser.error(f"no cell matches '{args.only}'; a name reads like '{CELLS[0].name}'")
    programs = {name: getattr(args, name) for name in PROGRAMS}
    if args.types and not args.ik:
        del programs["ik"]
    if not args.table and not all([*programs.values(), args.models]):
        parser.error("measuring needs --sluice, --llama, --ik, --limits and --models")

    if all(programs.values()):
        setup = {"processor": processor()} | {n: fingerprint(p) for n, p in programs.items()}
    elif records := read_records(args.results):
        setup = records[-1]["setup"]
    else:
        parser.error(f"{args.results} holds no results")
    results = Results(args.results, setup)

    # Rounds are the outer loop, so that a busy spell on the host spoils only one sample of a cell.
    for finished in range(0 if args.table else args.rounds):
        for cell in cells:
            if len(results.rounds(cell.name)) <= finished:
                run_round(args, cell, results)
    return 0 if print_table(cells, results) else 1


if __name__ == "__main__":
    sys.exit(main())
