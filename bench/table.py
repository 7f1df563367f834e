"""Prints the comparison as Markdown."""

from collections.abc import Sequence
from statistics import geometric_mean, median

from cells import THREADS, Cell
from results import Results


def print_table(cells: Sequence[Cell], results: Results) -> bool:
    """Returns whether Sluice was measured to be at least as fast in every cell."""
    print("| Cell | Sluice | Faster peer | Ratio | Sluice / limit | Peer / limit | Rounds |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    ratios: dict[Cell, float] = {}
    for cell in cells:
        rounds = results.rounds(cell.name)
        if not rounds:
            print(f"| {cell.name} | | | | | | 0 |")
            continue
        ours, peer, limit = (median(r[key] for r in rounds) for key in ("sluice", "peer", "limit"))
        ratios[cell] = ours / peer
        print(
            f"| {cell.name} | {ours:,.1f} | {peer:,.1f} (`{rounds[-1]['setting']}`) "
            f"| {ours / peer:.2f}x | {ours / limit:.0%} | {peer / limit:.0%} | {len(rounds)} |"
        )

    print(f"\nMedian tokens a second on {results.setup['processor']}, {THREADS} threads.")
    groups = {
        "prefill": [ratio for cell, ratio in ratios.items() if cell.workload.prompt],
        "decoding": [ratio for cell, ratio in ratios.items() if cell.workload.generate],
        "all": list(ratios.values()),
    }
    means = [f"{name} {geometric_mean(group):.2f}x" for name, group in groups.items() if group]
    if means:
        print(f"Geometric means: {', '.join(means)}.")
    behind = [cell.name for cell in cells if ratios.get(cell, 0) < 1]
    if behind:
        print(f"Under 1.0x or not measured: {', '.join(behind)}.")
    return not behind
