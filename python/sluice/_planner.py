import json
import os
from typing import Unpack

from . import _native
from ._options import Location, SizeOptions, check_count, filled, log_note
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
    workload = {"prompt": prompt, "generate": generate, "depth": depth, "batch": batch}
    for name, count in workload.items():
        check_count(name, count, 0)
    native = filled(_native.ModelOptions(), SizeOptions, options)
    record = _native.plan(
        os.fspath(model), os.fspath(hardware), native, log_note, *workload.values()
    )
    return Plan._from(json.loads(record))
