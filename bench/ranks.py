#!/usr/bin/env python3
"""Times two ranks of one thread against one, on this machine, and holds the plan to both.

Two threads in one process show what a second core gives here. Then it predicts more machines on
real links. A rerun resumes.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path
from typing import Any

from configs import write_config
from programs import output_of, setup_of
from results import Results

MODEL = "Qwen3-0.6B"
QUANTS = ("q8_0", "q4_0")
WORKLOAD = ("--prompt", 512, "--generate", 128)
FIGURES = {
    "Prefill, tokens/s": ("prefill_tokens_per_s", "prefill_tokens_per_s", 1),
    "Decoding, tokens/s": ("decode_tokens_per_s", "decode_tokens_per_s", 1),
    "Memory of a rank, MiB": ("peak_rss_bytes", "peak_bytes", 2**20),
}
# Open MPI's shared memory, in round figures.
LOCAL_LINK = "10GB/s,1us"
LINKS = ("1Gbit/s,100us", "10Gbit/s,30us")
PREDICTED = (("Qwen3-0.6B", "q8_0"), ("Llama-3.1-8B", "q4_0"))
PREDICTED_ON = "desktop-ddr4:32GB"


def json_of(*command: Any) -> Any:
    return json.loads(output_of(*command, "--json"))


def measure(sluice: Path, mpirun: Path, config: Path, quant: str) -> dict[str, Any]:
    model = (config, "--quant", quant, *WORKLOAD)
    bench = (sluice.absolute(), "bench", *model, "--random-weights", "--repeat", 1, "--threads")
    return {
        "one": json_of(*bench, 1),
        "two": json_of(mpirun, "--allow-run-as-root", "-n", 2, *bench, 1),
        "threads": json_of(*bench, 2),
        "plan": json_of(sluice, "plan", *model, "--threads", 1, "--ranks", 2, "--link", LOCAL_LINK),
    }


def print_measured(quant: str, rounds: list[dict[str, Any]]) -> None:
    for title, (key, plan_key, unit) in FIGURES.items():
        one, two, threads, plan = (
            statistics.median(each[run][name] for each in rounds) / unit
            for run, name in (("one", key), ("two", key), ("threads", key), ("plan", plan_key))
        )
        ratios = f"{two / one:.2f} | {threads / one:.2f} | {plan / two - 1:+.0%}"
        print(f"| `{quant}` | {title} | {one:.1f} | {two:.1f} | {ratios} |", flush=True)


def print_predicted(sluice: Path, folder: Path) -> None:
    print("\n| Model | Link | 1 rank, tokens/s | 2 | 4 | 8 | 16 |\n|---|---|--:|--:|--:|--:|--:|")
    keys = ("prefill_tokens_per_s", "decode_tokens_per_s")
    for model, quant in PREDICTED:
        for link in LINKS:
            flags = f"--quant {quant} --hardware {PREDICTED_ON} --ranks 16 --link {link}".split()
            one, *more = json_of(sluice, "plan", write_config(model, folder), *flags)["by_ranks"]
            cells = [", ".join(f"{one[key]:.0f}" for key in keys)]
            cells += [", ".join(f"{row[key] / one[key]:.2f}×" for key in keys) for row in more]
            print(f"| {model}, `{quant}` | `{link}` | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sluice", type=Path, required=True, help="the sluice program")
    parser.add_argument("--mpirun", type=Path, default=Path("/usr/bin/mpirun"))
    parser.add_argument("--results", type=Path, required=True, help="a JSON Lines file")
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    results = Results(args.results, setup_of(args.sluice))
    with tempfile.TemporaryDirectory() as name:
        config = write_config(MODEL, Path(name))
        while len(results.rounds(QUANTS[-1])) < args.rounds:
            # A shared machine's speed drifts.
            output_of(args.sluice, "calibrate", "--threads", 1)
            for quant in QUANTS:
                results.add("round", quant, **measure(args.sluice, args.mpirun, config, quant))
        print(
            "| Format | | One rank | Two ranks | Ratio | That of two threads | The plan's error |"
        )
        print("|---|---|--:|--:|--:|--:|--:|")
        for quant in QUANTS:
            print_measured(quant, results.rounds(quant))
        print_predicted(args.sluice, Path(name))


if __name__ == "__main__":
    main()
