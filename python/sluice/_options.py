"""Keyword arguments, which mean what the flags of the same names do. None is the default."""

import json
import logging
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, SupportsIndex, TypedDict, TypeVar

from . import _native

Location = str | os.PathLike[str]
Quant = Literal["f32", "f16", "bf16", "q8_0", "q4_0", "q4_k_m"]
Native = TypeVar("Native", _native.ModelOptions, _native.AnswerOptions)


class SizeOptions(TypedDict, total=False):
    """Each means what the flag of `sluice plan --help` does. memory_limit is in bytes."""

    quant: Quant | None
    kv: Literal["f32", "f16", "q8_0"] | None
    threads: int | None
    context: int | None
    memory_limit: int | None
    prefill: Literal["dense", "sparse", "auto"] | None
    keep_mass: float | None


class ModelOptions(SizeOptions, total=False):
    """Each means what the flag of `sluice run --help` does. memory_limit is in bytes."""

    device: str | None
    memory: str | None
    budget: int | None
    index: Location | None
    embedder: Location | None
    reranker: Location | None
    speculate: bool | None
    draft: Location | None
    cache_dir: Location | None


class AnswerOptions(TypedDict, total=False):
    """Each means what the flag of `sluice run --help` does."""

    max_tokens: int | None
    temperature: float | None
    top_k: int | None
    top_p: float | None
    min_p: float | None
    repetition_penalty: float | None
    seed: int | None
    stop: str | Sequence[str] | None
    think: bool | None
    thinking_budget: int | None
    files: Location | Sequence[Location] | None


def listed(given: Any) -> list[str]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return [os.fspath(one) for one in (given if several else [given])]


def paths_of(given: object) -> list[str]:
    paths = listed(given)
    if any("\0" in path for path in paths):
        raise ValueError("A path cannot hold a zero byte.")
    return paths


def native_value(name: str, value: object) -> object:
    if name == "stop":
        return listed(value)
    if name == "files":
        return paths_of(value)
    # These are opened again later, perhaps from another folder.
    if name in ("index", "cache_dir") and isinstance(value, str | os.PathLike):
        return str(Path(value).absolute())
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def check_count(name: str, value: object, least: int) -> None:
    if not isinstance(value, SupportsIndex):
        raise TypeError(f"{name} must be an int, not {value!r:.80}.")
    if operator.index(value) < least:
        raise ValueError(f"{name} must be at least {least}.")


def filled(native: Native, known: type, given: Mapping[str, object]) -> Native:
    for name, value in given.items():
        if name not in known.__annotations__:
            raise TypeError(
                f"There is no option {name}. Choose from {', '.join(known.__annotations__)}."
            )
        if value is None:
            continue
        try:
            setattr(native, name, native_value(name, value))
        except TypeError:
            if isinstance(value, int) and value < 0:
                raise ValueError(f"{name} cannot be negative.") from None
            wanted = str(known.__annotations__[name]).replace("typing.", "")
            raise TypeError(f"{name} takes {wanted}, not {value!r:.80}.") from None
    return native


def log_note(note: str) -> None:
    logging.getLogger("sluice").warning("%s", json.loads(note))
