"""Published runs of other engines, and the data sheets of the devices that they ran on."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Device:
    """Peaks in GB/s and GFLOP/s. Devices of one group are taken to be about equally efficient."""

    name: str
    pattern: str
    group: str
    bandwidth: float
    vectors: float  # f32, without matrix units
    floats: float  # f16, summed in f16 where that is faster
    integers: float
    idle_watts: float
    load_watts: float

    @property
    def streamed_bandwidth(self) -> float:
        """About what a plain memory benchmark reaches; for the Pi 4, twice sbc-bench's memcpy."""
        if self.name == "rpi4":
            return 5.0
        return self.bandwidth * (0.75 if self.group == "x86" else 0.85)


# A name that has a file in hardware/ ships.
DEVICES = (
    Device("rpi4", r"Raspberry Pi 4", "pi", 12.8, 58, 58, 115, 2.7, 6.3),
    Device("rpi5", r"Raspberry Pi 5", "pi", 17, 154, 154, 614, 3, 12),
    Device(
        "jetson-orin-nano-super", r"Super( \(25W\))?$", "jetson", 102, 1880, 15e3, 30e3, 1.5, 25
    ),
    Device("jetson-maxn", r"MAXN", "jetson", 102, 2090, 17e3, 33e3, 1.5, 25),
    Device("jetson-15w", r"\(15W\)|Nano \(original\)", "jetson", 68, 1250, 10e3, 20e3, 1.5, 15),
    Device("jetson-7w", r"\(7W\)", "jetson", 68, 420, 3.4e3, 6.7e3, 1.5, 7),
    Device("m1", r"M1 8-core", "apple", 68, 2.6e3, 2.6e3, 2.6e3, 6, 22),
    Device("m1-pro", r"M1 Pro", "apple", 200, 5.2e3, 5.2e3, 5.2e3, 6, 40),
    Device("m1-max", r"M1 Max", "apple", 400, 10.4e3, 10.4e3, 10.4e3, 6, 70),
    Device("m1-ultra", r"M1 Ultra", "apple", 800, 21e3, 21e3, 21e3, 6, 130),
    Device("m2", r"M2 10-core", "apple", 100, 3.6e3, 3.6e3, 3.6e3, 6, 27),
    Device("m2-pro", r"M2 Pro", "apple", 200, 6.8e3, 6.8e3, 6.8e3, 6, 45),
    Device("m2-max", r"M2 Max", "apple", 400, 13.6e3, 13.6e3, 13.6e3, 6, 80),
    Device("m2-ultra", r"M2 Ultra", "apple", 800, 27.2e3, 27.2e3, 27.2e3, 6, 150),
    Device("m4", r"M4 (Mac mini )?10-core", "apple", 120, 4.1e3, 4.1e3, 4.1e3, 6, 31),
    Device("m4-pro", r"M4 Pro", "apple", 273, 8.2e3, 8.2e3, 8.2e3, 6, 60),
    Device("m4-max", r"M4 Max", "apple", 546, 16.4e3, 16.4e3, 16.4e3, 6, 110),
    Device("rtx3060", r"RTX 3060", "geforce", 360, 12.7e3, 51e3, 102e3, 12, 170),
    Device("rtx3090", r"RTX 3090", "geforce", 936, 35.6e3, 142e3, 284e3, 20, 370),
    Device("rtx4090", r"RTX 4090", "geforce", 1008, 82.6e3, 330e3, 661e3, 11, 450),
    Device("a100", r"A100", "data centre", 1935, 19.5e3, 312e3, 624e3, 54, 300),
    Device("h100-pcie", r"H100 PCIe", "data centre", 2000, 51e3, 756e3, 1513e3, 50, 350),
    Device("h100", r"H100 80GB HBM3", "data centre", 3350, 67e3, 989e3, 1979e3, 70, 700),
    Device("mi210", r"MI210", "data centre", 1638, 22.6e3, 181e3, 181e3, 42, 300),
    Device("desktop-ddr4", r"5950X", "x86", 51.2, 2e3, 2e3, 4.1e3, 55, 190),
    Device("desktop-ddr5", r"7950X", "x86", 89.6, 2.5e3, 2.5e3, 10e3, 70, 260),
)

# Models of one shape are one model, and leave the fit together.
MODELS = {
    r"smollm2.135m": "SmolLM2-135M",
    r"smollm2.360m": "SmolLM2-360M",
    r"smollm2.1\.7b": "SmolLM2-1.7B",
    r"tinyllama": "TinyLlama-1.1B",
    r"llama.?2.7b": "Llama-2-7B",
    r"llama.?2.13b": "Llama-2-13B",
    r"llama.?3\.2.1b": "Llama-3.2-1B",
    r"llama.?3\.2.3b": "Llama-3.2-3B",
    r"llama.?3(\.1)?.8b": "Llama-3.1-8B",
    r"qwen2\.5.0\.5b": "Qwen2.5-0.5B",
    r"qwen2\.5.3b": "Qwen2.5-3B",
    r"qwen2\.5.7b": "Qwen2.5-7B",
    r"deepseek r1 14b": "Qwen2.5-14B",
    r"qwen3\.5.2b": "Qwen3.5-2B",
    r"gemma.?3.270m": "Gemma-3-270M",
    r"gemma.?3.1b": "Gemma-3-1B",
    r"gemma.?4.e2b": "Gemma-4-E2B",
    r"gemma.?4.e4b": "Gemma-4-E4B",
}


@dataclass(frozen=True)
class Workload:
    model: str
    quant: str
    prompt: int
    generate: int
    depth: int


@dataclass(frozen=True)
class Run:
    device: Device
    engine: str
    workload: Workload
    tokens_per_s: float
    watts: float | None


def quant_of(stated: str, model: str) -> str:
    """Runs that state none are of Ollama's default file."""
    default = "q4_0" if model.startswith("Llama-2") else "q4_k_m"
    return {"": default, "INT4": "q4_0"}.get(stated, stated.lower())


def read_runs(path: Path) -> tuple[list[Run], list[str]]:
    """Also returns the model of each row whose family Sluice does not have."""
    runs, skipped = [], []
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            model = next(
                (m for key, m in MODELS.items() if re.search(key, row["model"].lower())), None
            )
            if model is None:
                skipped.append(row["model"])
                continue
            [device] = [device for device in DEVICES if re.search(device.pattern, row["device"])]
            phase, tokens = row["test"][:2], row["test"][2:]
            lengths = (int(tokens or 512), 0) if phase == "pp" else (0, int(tokens or 128))
            workload = Workload(
                model, quant_of(row["quant"], model), *lengths, int(row["depth"] or 0)
            )
            watts = float(row["watts"]) if row["watts"] else None
            runs.append(Run(device, row["engine"], workload, float(row["tokens_per_s"]), watts))
    return runs, skipped
