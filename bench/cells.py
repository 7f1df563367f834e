"""The cells of the comparison, and how Sluice is asked to measure one."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from programs import output_of
from shapes import FORMATS, LARGE, LARGE_FORMATS, SHAPES, TYPES, Shape

THREADS = 2


@dataclass(frozen=True)
class Workload:
    name: str
    prompt: int = 0
    generate: int = 0
    depth: int = 0
    repeat: int = 2
    follows: "Workload | None" = None


PREFILL = Workload("prefill 512", prompt=512)
DECODE = Workload("decode at 0", generate=32)
WORKLOADS = (
    PREFILL,
    Workload("prefill 4096", prompt=4096, repeat=1, follows=PREFILL),
    DECODE,
    Workload("decode at 4096", generate=32, depth=4096, follows=DECODE),
)


@dataclass(frozen=True)
class Cell:
    shape: Shape
    format_name: str
    workload: Workload

    @property
    def name(self) -> str:
        return f"{self.shape.name} {self.format_name} {self.workload.name}"


CELLS = tuple(Cell(shape, name, work) for shape in SHAPES for name in FORMATS for work in WORKLOADS)
TYPE_CELLS = tuple(Cell(SHAPES[-1], name, work) for name in TYPES for work in (PREFILL, DECODE))
LARGE_CELLS = tuple(
    Cell(LARGE, name, replace(work, repeat=1))
    for name in LARGE_FORMATS
    for work in (PREFILL, DECODE)
)


def sluice_rate(sluice: Path, model: Path, work: Workload) -> float:
    flags = (
        f"--prompt {work.prompt} --generate {work.generate} --depth {work.depth} "
        f"--repeat {work.repeat} --threads {THREADS} --json"
    )
    result = json.loads(output_of(sluice, "bench", model, *flags.split()))
    return float(result["prefill_tokens_per_s" if work.prompt else "decode_tokens_per_s"])
