"""Counts the resources and the levels of logic in a module that Yosys has mapped to UltraScale+."""

import functools
import re
import sys
from collections import Counter
from typing import Any

Usage = dict[str, float]

# Of each cell, the resource that it takes and how much.
COSTS = {
    **{f"LUT{inputs}": ("luts", 1.0) for inputs in range(1, 7)},
    **dict.fromkeys(("INV", "SRL16E", "SRLC32E", "RAM32X1S", "RAM64X1S"), ("luts", 1.0)),
    **dict.fromkeys(("RAM32X1D", "RAM64X1D"), ("luts", 2.0)),
    **dict.fromkeys(("RAM32M", "RAM64M", "RAM128X1D"), ("luts", 4.0)),
    **dict.fromkeys(
        ("RAM32M16", "RAM64M8", "RAM256X1D", "RAM64X8SW", "RAM32X16DR8"), ("luts", 8.0)
    ),
    **dict.fromkeys(("FDRE", "FDSE"), ("ffs", 1.0)),
    **dict.fromkeys(("CARRY4", "CARRY8", "MUXF7", "MUXF8", "MUXF9"), ("luts", 0.0)),
    "DSP48E2": ("dsps", 1.0),
    "RAMB18E2": ("brams", 0.5),
    "RAMB36E2": ("brams", 1.0),
    "URAM288": ("urams", 1.0),
}
REGISTERS = re.compile("FD|RAMB|URAM")
# A LUT that serves as memory is read through its address. Its other pins are clocked.
ADDRESS = re.compile(r"A\d*$|ADDR|DPRA")


def levels_of(cells: list[dict[str, Any]]) -> int:
    """The most LUTs on a path. Carry chains and multipliers count as wires, not as registers."""

    def bits(cell: dict[str, Any], direction: str, pins: str | re.Pattern[str] = "") -> list[Any]:
        return [
            bit
            for pin, wires in cell["connections"].items()
            if cell["port_directions"][pin] == direction and re.match(pins, pin)
            for bit in wires
        ]

    logic = [cell for cell in cells if not REGISTERS.match(cell["type"])]
    drivers = {bit: i for i, cell in enumerate(logic) for bit in bits(cell, "output")}

    @functools.cache
    def depth(index: int) -> int:
        cell = logic[index]
        is_memory = cell["type"].startswith(("RAM", "SRL"))
        inputs = bits(cell, "input", ADDRESS if is_memory else "")
        before = max((depth(drivers[bit]) for bit in inputs if bit in drivers), default=0)
        resource, amount = COSTS[cell["type"]]
        return before + (resource == "luts" and amount > 0)

    sys.setrecursionlimit(10_000)
    return max(map(depth, range(len(logic))), default=0)


def usage_of(module: dict[str, Any]) -> Usage:
    cells = list(module["cells"].values())
    usage = dict.fromkeys(("luts", "ffs", "dsps", "brams", "urams"), 0.0)
    for kind, count in Counter(cell["type"] for cell in cells).items():
        resource, amount = COSTS[kind]
        usage[resource] += count * amount
    return usage | {"levels": levels_of(cells)}
