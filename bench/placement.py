#!/usr/bin/env python3
"""Predicts each family's gain from a U55C beside an MI210, and prints it beside the paper's.

A kernel's cycles are counted in its RTL, and a whole design's in the token-level simulation. The
rest is the planner's. A rerun resumes.
"""

import argparse
import json
import tempfile
from pathlib import Path

from configs import write_config
from programs import fingerprint, output_of
from results import Results

# The paper's models where it names one that we have, and its measurements: arXiv 2603.29002.
CASES = {
    "pages": ("Llama-3.1-8B", "--quant f16 --depth 262144 --simulate", "1.49x", "1.43x"),
    "indexer": ("DeepSeek-layer", "--quant q8_0 --depth 65536 --simulate", "1.2x", "1.61x"),
    "bm25": ("Llama-2-7B", "--quant f16 --passages 20000000 --simulate", "2.2x", "1.10-1.21x"),
    "segments": ("SmolLM2-135M", "--quant f16 --prompt 131072 --simulate", "1.6x", "1.65x"),
    "notes": ("Qwen2.5-7B", "--quant q4_0 --context 8192", "1.8x", "4.66x"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sluice", type=Path, required=True, help="the sluice program")
    parser.add_argument("--results", type=Path, required=True, help="a JSON Lines file")
    args = parser.parse_args()
    results = Results(args.results, {"sluice": fingerprint(args.sluice)})
    print("| Method | Model | Setting | Speed-up | The paper's | Energy saved | The paper's |")
    print("|---|---|---|--:|--:|--:|--:|")
    for method, (model, flags, speedup, energy) in CASES.items():
        if not results.rounds(method):
            with tempfile.TemporaryDirectory() as folder:
                config = write_config(model, Path(folder))
                words = f"--hardware mi210+u55c --memory {method} --json {flags}".split()
                plan = json.loads(output_of(args.sluice, "plan", config, *words))
            results.add("round", method, plan=plan)
        plan = results.rounds(method)[0]["plan"]
        setting = flags.removesuffix(" --simulate")
        figures = f"{plan['speedup']:.2f}x | {speedup} | {plan['energy_gain']:.2f}x | {energy}"
        print(f"| `{method}` | {model} | `{setting}` | {figures} |", flush=True)


if __name__ == "__main__":
    main()
