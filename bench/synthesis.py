#!/usr/bin/env python3
"""Maps a compiled design's modules with Yosys, and compares them with the compiler's predictions.

It fails if LUTs, DSPs or RAM are more than 25% off, or if a path between registers passes more than
8 LUTs. A module of many lanes or channels is mapped at two small sizes and scaled. Results are
saved as they come, and a second run goes on from there.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from netlist import Usage, usage_of

TOLERANCE = 0.25
MOST_LEVELS = 8
CHECKED = ("luts", "dsps", "brams", "urams")
MODULES_A_RUN = 12  # Yosys takes seconds to start
SYNTHESIS = "synth_xilinx -family xcup -flatten -uram -noiopad -noclkbuf -nowidelut"
# The parameters that repeat a module's lanes, and the first of the two sizes that are mapped.
LANES = {
    "matmul": {"LANES": 2},
    "elementwise": {"LANES": 1},
    "normalise": {"LANES": 1},
    "rotate": {"LANES": 1},
    "attention": {"KV_HEADS": 1, "DIMS": 4},
    "tiers": {"LANES": 1},
    "score_entries": {"LANES": 1, "VECTORS": 2},
    "add_postings": {"LANES": 1},
    "top_k": {"COUNT": 4},
    "reader": {"CHANNELS": 1},
    "writer": {"CHANNELS": 1},
}
INSTANCE = re.compile(r"// Predicted: (.*)\n  (\w+) #\((.*)\) (\w+) \(\n")


@dataclass(frozen=True)
class Module:
    type: str
    parameters: tuple[tuple[str, str], ...]

    def number(self, name: str) -> int:
        return int(dict(self.parameters)[name])

    def with_numbers(self, **numbers: int) -> "Module":
        changed = tuple((key, str(numbers.get(key, value))) for key, value in self.parameters)
        return replace(self, parameters=changed)

    def instance(self, name: str) -> str:
        parameters = ", ".join(f".{key}({value})" for key, value in self.parameters)
        return f"(* keep, keep_hierarchy *) {self.type} #({parameters}) {name} ();"


def samples_of(module: Module) -> list[tuple[Module, float]]:
    """The modules to map in its place, each with its weight."""
    for name, least in LANES.get(module.type, {}).items():
        if name == "DIMS":
            least = max(least, module.number("LANES"))
        if module.number(name) <= 2 * least:
            continue
        steps = module.number(name) / least - 1
        samples = []
        for size, weight in ((least, 1 - steps), (2 * least, steps)):
            sizes = {name: size}
            if name == "CHANNELS":
                sizes["WIDTH"] = size * module.number("FIELDS") * module.number("BITS")
            smaller = samples_of(module.with_numbers(**sizes))
            samples += [(sample, weight * share) for sample, share in smaller]
        return samples
    return [(module, 1)]


class Synthesiser:
    def __init__(self, design: Path, results: Path) -> None:
        names = json.loads((design / "manifest.json").read_text())["rtl"]
        self.sources = {name: (design / "rtl" / name).read_text() for name in names}
        self.top = self.sources.pop(names[-1])
        self.results = results
        lines = results.read_text().splitlines() if results.exists() else []
        self.known = {record["key"]: record["usage"] for record in map(json.loads, lines)}

    def used_sources(self, text: str) -> set[str]:
        names = {f"{name}.sv" for name in re.findall(r"(\w+)(?: #\(|::| position \()", text)}
        direct = {name for name in names & set(self.sources) if self.sources[name] != text}
        return direct.union(*(self.used_sources(self.sources[name]) for name in direct))

    def key(self, text: str) -> str:
        used = [self.sources[name] for name in sorted(self.used_sources(text))]
        return hashlib.sha256("".join([SYNTHESIS, text, *used]).encode()).hexdigest()[:24]

    def netlists(self, top: str) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "all.sv").write_text("".join(self.sources.values()) + top)
            script = f"read_verilog -sv -defer all.sv; {SYNTHESIS} -top sluice_top; write_json out"
            done = subprocess.run(["yosys", "-qp", script], cwd=folder, capture_output=True)
            if done.returncode != 0:
                sys.exit(f"Yosys failed:\n{done.stderr.decode()[-2000:]}")
            return json.loads(Path(folder, "out").read_text())["modules"]

    def save(self, text: str, usage: Usage) -> None:
        self.known[self.key(text)] = usage
        with self.results.open("a") as file:
            file.write(json.dumps({"version": 1, "key": self.key(text), "usage": usage}) + "\n")

    def map_together(self, modules: list[Module]) -> None:
        body = "\n".join(module.instance(f"m{i}") for i, module in enumerate(modules))
        netlists = self.netlists(f"module sluice_top;\n{body}\nendmodule\n")
        for i, module in enumerate(modules):
            mapped = netlists["sluice_top"]["cells"][f"m{i}"]["type"]
            self.save(module.instance("m"), usage_of(netlists[mapped]))

    def map_all(self, modules: list[Module]) -> None:
        wanted = dict.fromkeys(sample for module in modules for sample, _ in samples_of(module))
        missing = [module for module in wanted if self.key(module.instance("m")) not in self.known]
        runs = -(-len(missing) // MODULES_A_RUN)
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(self.map_together, [missing[i::runs] for i in range(runs)]))

    def usage(self, module: Module) -> Usage:
        samples = [(self.known[self.key(m.instance("m"))], w) for m, w in samples_of(module)]
        scaled = {key: sum(usage[key] * weight for usage, weight in samples) for key in CHECKED}
        return scaled | {"levels": max(usage["levels"] for usage, _ in samples)}

    def whole_usage(self) -> Usage:
        if self.key(self.top) not in self.known:
            self.save(self.top, usage_of(self.netlists(self.top)["sluice_top"]))
        usage: Usage = self.known[self.key(self.top)]
        return usage


def instances_of(top: str) -> list[tuple[str, Module, Usage]]:
    instances = []
    for figures, kind, parameters, name in INSTANCE.findall(top):
        module = Module(kind, tuple(re.findall(r"\.(\w+)\(([^)]*)\)", parameters)))
        predicted = {key: float(value) for key, value in map(str.split, figures.split(", "))}
        instances.append((name, module, predicted))
    return instances


def compare(name: str, predicted: Usage, mapped: Usage) -> bool:
    """Prints a line, and returns whether it is within the limits."""
    errors = [abs(predicted[key] - mapped[key]) / max(mapped[key], 0.5) for key in CHECKED]
    holds = max(errors) <= TOLERANCE and mapped["levels"] <= MOST_LEVELS
    figures = "".join(f"{predicted[key]:8g}/{mapped[key]:<7g}" for key in CHECKED)
    print(f"{figures}{max(errors):6.0%}{mapped['levels']:7g}  {name}{'' if holds else '  FAILS'}")
    return holds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("design", type=Path, help="a folder of `sluice compile`")
    parser.add_argument("results", type=Path)
    parser.add_argument("--whole", action="store_true", help="map the design in one piece too")
    arguments = parser.parse_args()
    synthesiser = Synthesiser(arguments.design, arguments.results)
    instances = instances_of(synthesiser.top)
    distinct = {module: (name, predicted) for name, module, predicted in reversed(instances)}
    synthesiser.map_all(list(distinct))

    print("".join(f"{key:^16}" for key in CHECKED) + " error levels  (predicted/Yosys)")
    holds = [
        compare(f"{module.type} {name}", predicted, synthesiser.usage(module))
        for module, (name, predicted) in sorted(distinct.items(), key=lambda item: item[0].type)
    ]
    total = {key: sum(predicted[key] for _, _, predicted in instances) for key in CHECKED}
    usages = [synthesiser.usage(module) for _, module, _ in instances]
    summed = {key: sum(usage[key] for usage in usages) for key in CHECKED}
    compare("all modules", total, summed | {"levels": max(usage["levels"] for usage in usages)})
    if arguments.whole:
        holds.append(compare("the whole design", total, synthesiser.whole_usage()))
    if not all(holds):
        sys.exit(f"{holds.count(False)} of {len(holds)} are outside the limits.")


if __name__ == "__main__":
    main()
