#!/usr/bin/env python3
"""Times decoding with and without --speculate, in turns, on real weights. A rerun resumes.

It fails if an answer differs in any bit.
"""

import argparse
import json
import sys
from pathlib import Path
from statistics import median

from cells import THREADS
from programs import output_of, setup_of
from results import Record, Results

CODE = '''def load_orders(path):
    """Reads the orders of a CSV file, and skips those that were cancelled."""
    result = []
    with open(path, newline="") as file:
        for row in csv.DictReader(file):
            if row["status"] == "cancelled":
                continue
            quantity = int(row["quantity"])
            price = float(row["unit_price"])
            if quantity <= 0:
                raise ValueError(f"Order {row['id']} has no items")
            discount = 0.1 if quantity >= 100 else 0.0
            total = round(quantity * price * (1 - discount), 2)
            result.append({"id": row["id"], "customer": row["customer"], "total": total})
    result.sort(key=lambda order: order["total"], reverse=True)
    return result
'''
LETTER = (
    "Dear Ms Okafor, thank you for your letter of 3 March about the leak in the roof of the "
    "library. Our surveyor visited on Tuesday and found that two rows of slates had slipped above "
    "the reading room. The repair will begin on Monday and should take four days. While the "
    "scaffolding is up, visitors must use the side entrance on Mill Lane, and the reading room "
    "will close at noon on Tuesday. We will move the local history collection to the basement "
    "until the ceiling has dried. Please tell your volunteers, and write to me if Tuesday is a bad "
    "day for the school visit."
)
GREEDY = ("--temperature", "0")
TASKS = {
    "Edit code": (f"```python\n{CODE}```\nRename `result` to `orders` in this function.", GREEDY),
    "Edit a letter": (
        f"Rewrite this letter with Thursday in place of Tuesday. Change nothing else.\n\n{LETTER}",
        GREEDY,
    ),
    "Explain": ("Explain how the seasons come about.", GREEDY),
    "Tell a story": (
        "Write a story about a lighthouse keeper.",
        ("--temperature", "0.8", "--seed", "1"),
    ),
}


def measure(args: argparse.Namespace, task: str, plain_first: bool) -> Record:
    prompt, sampling = TASKS[task]
    common = ["--json", "--max-tokens", "200", "--threads", THREADS, "--quant", args.quant]
    modes = {"plain": [], "guessing": ["--draft", args.draft] if args.draft else ["--speculate"]}
    answers = {
        mode: json.loads(
            output_of(args.sluice, "run", args.model, prompt, *common, *sampling, *modes[mode])
        )
        for mode in sorted(modes, reverse=plain_first)
    }
    plain, guessing = answers["plain"], answers["guessing"]
    if any(plain[key] != guessing[key] for key in ("tokens", "logprobs", "text")):
        sys.exit(f"{task}: the answers differ.")
    rates = {mode: answer["decode_tokens_per_s"] for mode, answer in answers.items()}
    return {**rates, **guessing["speculation"], "tokens": len(plain["tokens"])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sluice", type=Path, required=True, help="the sluice program")
    parser.add_argument("--model", required=True, help="a chat model")
    parser.add_argument("--draft", help="a smaller one of its family")
    parser.add_argument("--quant", default="q8_0", help="default: q8_0")
    parser.add_argument("--results", type=Path, required=True, help="a JSON Lines file")
    parser.add_argument("--rounds", type=int, default=7, help="samples a task (default: 7)")
    args = parser.parse_args()
    chosen = {"model": args.model, "draft": str(args.draft), "quant": args.quant}
    results = Results(args.results, setup_of(args.sluice) | chosen)
    for finished in range(args.rounds):
        for task in TASKS:
            if len(results.rounds(task)) <= finished:
                results.add("round", task, **measure(args, task, finished % 2 == 0))

    print("| Task | Tokens | Drafted | Accepted | Plain | Speculating | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for task in TASKS:
        keys = ("tokens", "drafted", "accepted", "plain", "guessing")
        *counts, plain, guessing = (median(r[key] for r in results.rounds(task)) for key in keys)
        figures = " | ".join(f"{count:.0f}" for count in counts)
        print(f"| {task} | {figures} | {plain:.1f} | {guessing:.1f} | {guessing / plain:.2f}x |")
    print(f"\nMedian tokens a second on {results.setup['processor']}.")


if __name__ == "__main__":
    main()
