#!/usr/bin/env python3
"""Times the CUDA executor on a shape with random weights, against the GPU's measured limits.

Random weights attend evenly, so sparse prefill keeps about --keep-mass of the tokens at each drop
layer. The table states what it kept. A rerun resumes.
"""

import argparse
import json
import tempfile
from functools import partial
from pathlib import Path

from configs import CONFIGS, write_config
from programs import fingerprint, output_of
from results import Record, Results

ROWS = 1024


def products_of(model: str) -> list[int]:
    """The outputs and the columns of each of a layer's matrices."""
    config = CONFIGS[model]
    width, hidden = config["hidden_size"], config["intermediate_size"]
    queries = config["num_attention_heads"] * config["head_dim"]
    keys = config["num_key_value_heads"] * config["head_dim"]
    return [queries, width, *(keys, width) * 2, width, queries, *(hidden, width) * 2, width, hidden]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sluice", type=Path, required=True, help="the sluice program")
    parser.add_argument("--limits", type=Path, required=True, help="sluice-gpu-limits")
    parser.add_argument("--results", type=Path, required=True, help="a JSON Lines file")
    parser.add_argument("--model", default="Llama-3.1-8B", help="a dense shape of configs.py")
    parser.add_argument("--lengths", type=int, nargs="*", default=[32768, 131072])
    parser.add_argument("--keep-mass", type=float, default=0.7)
    args = parser.parse_args()
    limits = json.loads(output_of(args.limits, ROWS, *products_of(args.model)))
    setup = {"processor": limits["name"], "sluice": fingerprint(args.sluice), "model": args.model}
    results = Results(args.results, setup)
    # Sluice computes only the keys and values of a prompt's last layer.
    layers = CONFIGS[args.model]["num_hidden_layers"] - 1
    cublas = ROWS / (layers * sum(limits["seconds"]) + sum(limits["seconds"][1:3]))

    def sluice(command: str, flags: str) -> Record:
        with tempfile.TemporaryDirectory() as folder:
            config = write_config(args.model, Path(folder))
            record: Record = json.loads(
                output_of(args.sluice, command, config, "--json", *flags.split())
            )
        return record

    def bench(flags: str) -> Record:
        if not results.rounds(flags):
            figures = sluice("bench", f"--device cuda --random-weights {flags}")
            results.add("round", flags, **figures, bandwidth=limits["bandwidth"], cublas=cublas)
        return results.rounds(flags)[0]

    say = partial(print, flush=True)
    say(f"Measured on the {limits['name']}, {args.model}\n\n| Cell | Tokens/s | |\n|---|--:|---|")
    for quant in ("q8_0", "q4_0"):
        cell = bench(f"--quant {quant} --prompt {ROWS} --chunk {ROWS} --generate 128")
        plan = sluice("plan", f"--quant {quant} --hardware h100 --prompt 0 --generate 128")
        read = plan["decode_step"]["bytes"] * cell["decode_tokens_per_s"] / cell["bandwidth"]
        share = cell["prefill_tokens_per_s"] / cell["cublas"]
        say(f"| {quant} decoding | {cell['decode_tokens_per_s']:,.1f} | {read:.0%} of bandwidth |")
        say(f"| {quant} prefill | {cell['prefill_tokens_per_s']:,.0f} | {share:.0%} of cuBLAS |")
    for length in args.lengths:
        flags = f"--quant q4_0 --prompt {length} --generate 0 --repeat 1"
        dense = bench(flags)["prefill_tokens_per_s"]
        say(f"| {length:,} dense | {dense:,.0f} | |")
        sparse = bench(f"{flags} --prefill sparse --keep-mass {args.keep_mass}")
        rate, kept = sparse["prefill_tokens_per_s"], sparse["prefill"]["kept"]
        told = f"{sum(kept) / len(kept) / length:.0%} of the tokens enter the mean layer"
        say(f"| {length:,} sparse | {rate:,.0f} | {rate / dense:.2f}x; {told} |")


if __name__ == "__main__":
    main()
