"""The engines that Sluice is compared with: their settings, and how each is asked."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from cells import THREADS, Cell, Workload
from programs import output_of
from shapes import FORMATS, LARGE, SHAPES


def llama_rate(program: Path, model: Path, work: Workload, setting: str) -> float:
    # Its own warm-up reads the whole prompt. A short test ahead of the real one, in the same
    # process, touches every weight and starts the threads for a sixteenth of the cost.
    warm_up = f"{work.prompt // 16},{work.prompt} --no-warmup"
    prompt = warm_up if work.prompt and work.repeat == 1 else work.prompt
    flags = (
        f"-p {prompt} -n {work.generate} -d {work.depth} -r {work.repeat} -t {THREADS} "
        f"-ctk f16 -ctv f16 -o jsonl {setting}"
    )
    last_test = output_of(program, "-m", model, *flags.split()).splitlines()[-1]
    return float(json.loads(last_test)["avg_ts"])


def ik_rate(program: Path, model: Path, work: Workload, setting: str) -> float:
    # It reads the prompt again for every repeat at a depth.
    test = (
        f"-p 0 -n 0 -gp {work.depth},{work.generate} -r 1"
        if work.depth
        else f"-p {work.prompt} -n {work.generate} -r {work.repeat}"
    )
    flags = f"{test} -t {THREADS} -ctk f16 -ctv f16 -o json {setting}"
    output = output_of(program, "-m", model, *flags.split())
    # Repacking says so on standard output.
    return float(output.rsplit('"avg_ts":', 1)[1].split(",")[0])


def extra_of(setting: str) -> str:
    return " ".join(setting.split()[2:])


@dataclass(frozen=True)
class Peer:
    """A setting is one of the `switches`, with or without the extra flags of its phase."""

    name: str
    rate: Callable[[Path, Path, Workload, str], float]
    switches: tuple[str, ...]
    prefill_extra: str
    decode_extra: str
    switch_depends_on_format: bool

    def settings(self, cell: Cell, winner: Callable[[Cell], str | None]) -> list[str]:
        """A trial may take minutes, so a dear cell keeps what won in cheaper ones."""
        switches = list(self.switches)
        extras = ["", self.prefill_extra if cell.workload.prompt else self.decode_extra]
        cheaper = None
        if cell.workload.follows:
            cheaper = replace(cell, workload=cell.workload.follows)
        elif cell.shape == LARGE:
            cheaper = replace(cell, shape=SHAPES[-1])
        if cheaper and (won := winner(cheaper)):
            extras = [extra_of(won)]
        first = replace(cell, format_name=FORMATS[0])
        shares_switch = cheaper and first != cell and not self.switch_depends_on_format
        if shares_switch and (won := winner(first)):
            switches = [" ".join(won.split()[:2])]
        return [f"{switch} {extra}".strip() for extra in extras for switch in switches]


# llama.cpp always repacks, and ik_llama.cpp's flash attention is on unless it is turned off.
PEERS = {
    "llama": Peer("llama.cpp", llama_rate, ("-fa on", "-fa off"), "-ub 128", "-lm none", False),
    "ik": Peer("ik_llama.cpp", ik_rate, ("-rtr 0", "-rtr 1"), "-ub 256", "-mqkv 1", True),
}
