#!/usr/bin/env python3
"""Counts the cycles of GPT-2 Medium's RTL on the U55C, in StreamTensor's four workloads.

It prints them beside the compiler's predictions, the paper's measurements and the planner's energy
for an A100. Results are saved as they come, and a second run goes on from there.
"""

import argparse
import json
import tempfile
from pathlib import Path

from configs import write_config
from programs import output_of, setup_of
from results import Results

# By the tokens of the prompt and of the answer: the first token's ms, and tokens/s after it.
PAPER = {32: (34.59, 199.51), 64: (61.27, 215.51), 128: (125.35, 224.05), 256: (272.85, 229.61)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sluice", type=Path)
    parser.add_argument("results", type=Path)
    arguments = parser.parse_args()
    results = Results(arguments.results, setup_of(arguments.sluice))
    with tempfile.TemporaryDirectory() as folder:
        config = write_config("GPT-2-medium", Path(folder))
        for tokens, (paper_ms, paper_rate) in PAPER.items():
            shared = (config, "--quant", "q4_0", "--prompt", tokens, "--generate", tokens, "--json")
            cell = f"{tokens}:{tokens}"
            if not results.rounds(cell):
                flags = ("--hardware", "u55c", "--simulate", "--out", Path(folder, "design"))
                design = json.loads(output_of(arguments.sluice, "compile", *shared, *flags))
                results.add("round", cell, design=design)
            design = results.rounds(cell)[0]["design"]
            flags_for_gpu = ("--hardware", "a100", "--depth", tokens)
            gpu = json.loads(output_of(arguments.sluice, "plan", *shared, *flags_for_gpu))
            predicted = design["predicted"]
            print(
                f"{cell}: first token {design['ttft_ms']:.1f} ms "
                f"(predicted {predicted['ttft_ms']:.1f}, paper {paper_ms}), "
                f"{design['decode_tokens_per_s']:.0f} tokens/s "
                f"(predicted {predicted['decode_tokens_per_s']:.0f}, paper {paper_rate}), "
                f"{design['joules_per_token']:.3f} J (A100 {gpu['joules_per_token']:.3f})",
                flush=True,
            )
    for key, used in design["resources"].items():
        print(f"{key}: {used:,} ({used / design['capacity'][key]:.0%})")
    print(f"Bytes on the chip: {design['intermediate_bytes']}")


if __name__ == "__main__":
    main()
