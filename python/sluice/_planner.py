import json
import os
from typing import Unpack

from . import _native
from ._options import Location, SizeOptions, filled, log_note
from ._records import Plan


def plan(
    model: Location,
    *,
    hardware: Location = "this",
    prompt: int = 512,
    generate: int = 128,
    depth: int = 0,
    batch: int = 1,
    **options: Unpack[SizeOptions],
) -> Plan:
    """Predicts memory, speed and energy, as `sluice plan` does. No weights are downloaded."""
    workload = (prompt, generate, depth, batch)
    if min(workload) < 0:
        raise ValueError("prompt, generate, depth and batch cannot be negative.")
    native = filled(_native.ModelOptions(), SizeOptions, options)
    record = _native.plan(os.fspath(model), os.fspath(hardware), native, log_note, *workload)
    return Plan._from(json.loads(record))
