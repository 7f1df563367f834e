"""The perplexity comparison, against shell scripts that stand in for the two engines."""

import sys

import pytest

import perplexity


@pytest.mark.parametrize(("ours", "status"), [(20.09, 0), (20.11, 1), (19.89, 1), ("NaN", 1)])
def test_fails_beyond_half_a_percent(tmp_path, monkeypatch, ours, status):
    scripts = {
        "sluice": f"""echo '{{"perplexity": {ours}}}'""",
        "peer": "echo 'Final estimate: PPL = 20.0000 +/- 0.5' >&2",
    }
    for name, body in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    programs = [f"--{name}={tmp_path / name}" for name in scripts]
    monkeypatch.setattr(sys, "argv", ["perplexity.py", *programs, "--file=text", "model.gguf"])
    assert perplexity.main() == status
