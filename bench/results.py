"""The results file: one JSON record a line, appended as soon as it is known."""

import json
from pathlib import Path
from typing import Any

# Raise it when a workload or the way to compute a limit changes, so that old records stop counting.
VERSION = 2

Record = dict[str, Any]


def read_records(path: Path) -> list[Record]:
    lines = path.read_text().splitlines() if path.exists() else []
    return [record for record in map(json.loads, lines) if record["version"] == VERSION]


class Results:
    """The records of one setup: a processor, and the fingerprints of the programs."""

    def __init__(self, path: Path, setup: dict[str, str]) -> None:
        self.path = path
        self.setup = setup
        self.records = read_records(path)

    def add(self, kind: str, cell: str, **fields: object) -> None:
        record = {"version": VERSION, "kind": kind, "cell": cell, **fields, "setup": self.setup}
        self.records.append(record)
        with self.path.open("a") as file:
            file.write(json.dumps(record) + "\n")

    def rounds(self, cell: str) -> list[Record]:
        return self._matching("round", cell, *self.setup)

    def peer_trials(self, cell: str, peer: str = "peer") -> dict[str, float]:
        """A peer's rate at each setting tried, which depends on no other program."""
        trials = self._matching("trial", cell, "processor", peer)
        return {trial["setting"]: trial[peer] for trial in trials if peer in trial}

    def _matching(self, kind: str, cell: str, *setup_keys: str) -> list[Record]:
        return [
            record
            for record in self.records
            if (record["kind"], record["cell"]) == (kind, cell)
            and all(record["setup"].get(key) == self.setup[key] for key in setup_keys)
        ]
