#!/usr/bin/env python3
"""Compares Sluice's perplexity with llama.cpp's on the same files, and fails beyond 0.5%."""

import argparse
import json
import re
import sys
from pathlib import Path

from programs import output_of

CONTEXT = 512
TOLERANCE = 0.005


def sluice_perplexity(sluice: Path, model: Path, text: Path) -> float:
    flags = ("--file", text, "--context", CONTEXT, "--json")
    return float(json.loads(output_of(sluice, "eval", "perplexity", model, *flags))["perplexity"])


def peer_perplexity(peer: Path, model: Path, text: Path) -> float:
    # Without --no-escape it would rewrite the text's backslash sequences, and score other tokens.
    log = output_of(peer, "-m", model, "-f", text, "-c", CONTEXT, "--no-escape", with_stderr=True)
    estimate = re.search(r"Final estimate: PPL = (\S+)", log)
    if not estimate:
        sys.exit(f"{log}{peer} printed no perplexity for {model}")
    return float(estimate[1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sluice", type=Path, required=True, help="the sluice program")
    parser.add_argument("--peer", type=Path, required=True, help="llama.cpp's llama-perplexity")
    parser.add_argument("--file", type=Path, required=True, help="a text of 1,024 tokens or more")
    parser.add_argument("models", type=Path, nargs="+", metavar="GGUF")
    args = parser.parse_args()

    print("| File | Sluice | llama.cpp | Difference |\n|---|--:|--:|--:|")
    disagreeing = []
    for model in args.models:
        ours = sluice_perplexity(args.sluice, model, args.file)
        peer = peer_perplexity(args.peer, model, args.file)
        difference = ours / peer - 1
        print(f"| {model.name} | {ours:.4f} | {peer:.4f} | {difference:+.2%} |", flush=True)
        if not abs(difference) <= TOLERANCE:  # Written so that NaN fails.
            disagreeing.append(model.name)
    if disagreeing:
        print(f"\nBeyond {TOLERANCE:.1%}: {', '.join(disagreeing)}.")
    return 1 if disagreeing else 0


if __name__ == "__main__":
    sys.exit(main())
