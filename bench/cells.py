"""The cells of the comparison, and how each engine is asked to measure one."""

import json
from dataclasses import dataclass
from pathlib import Path

from programs import output_of
from shapes import FORMATS, SHAPES, Shape

THREADS = 2


@dataclass(frozen=True)
class Workload:
    name: str
    peer_settings: tuple[str, ...]
    prompt: int = 0
    generate: int = 0
    depth: int = 0
    repeat: int = 2
    follows: "Workload | None" = None


# Each setting costs a long cell a whole 4,096-token prefill, so only short cells try more than
# the attention kernel, and a long cell adds what else won in the short one that it follows.
# llama-bench has no switch for repacking, which is always on.
ATTENTION = ("-fa on", "-fa off")
PREFILL = Workload("prefill 512", (*ATTENTION, "-fa on -ub 128", "-fa off -ub 128"), prompt=512)
DECODE = Workload("decode at 0", (*ATTENTION, "-fa on -lm none", "-fa off -lm none"), generate=32)
WORKLOADS = (
    PREFILL,
    Workload("prefill 4096", ATTENTION, prompt=4096, repeat=1, follows=PREFILL),
    DECODE,
    Workload("decode at 4096", ATTENTION, generate=32, depth=4096, follows=DECODE),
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


def sluice_rate(sluice: Path, model: Path, work: Workload) -> float:
    flags = (
        f"--prompt {work.prompt} --generate {work.generate} --depth {work.depth} "
        f"--repeat {work.repeat} --threads {THREADS} --json"
    )
    result = json.loads(output_of(sluice, "bench", model, *flags.split()))
    return float(result["prefill_tokens_per_s" if work.prompt else "decode_tokens_per_s"])


def peer_rate(llama_bench: Path, model: Path, work: Workload, setting: str) -> float:
    # Its own warm-up reads the whole prompt. A short test ahead of the real one, in the same
    # process, touches every weight and starts the threads for a sixteenth of the cost.
    prompt = f"256,{work.prompt} --no-warmup" if work.prompt > 512 else work.prompt
    flags = (
        f"-p {prompt} -n {work.generate} -d {work.depth} -r {work.repeat} -t {THREADS} "
        f"-ctk f16 -ctv f16 -o jsonl {setting}"
    )
    last_test = output_of(llama_bench, "-m", model, *flags.split()).splitlines()[-1]
    return float(json.loads(last_test)["avg_ts"])
