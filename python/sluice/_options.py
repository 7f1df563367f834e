"""Keyword arguments, which mean what the flags of the same names do. None is the default."""

import json
import logging
import os
from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict, TypeVar

from . import _native

Location = str | os.PathLike[str]
Quant = Literal["f32", "f16", "bf16", "q8_0", "q4_0", "q4_k_m"]
Native = TypeVar("Native", _native.ModelOptions, _native.AnswerOptions)


class SizeOptions(TypedDict, total=False):
    quant: Quant | None
    kv: Literal["f32", "f16", "q8_0"] | None
    threads: int | None
    context: int | None
    memory_limit: int | None
    prefill: Literal["dense", "sparse", "auto"] | None
    keep_mass: float | None


class ModelOptions(SizeOptions, total=False):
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


def listed(given: Location | Sequence[Location]) -> list[str]:
    return [os.fspath(one) for one in ([given] if isinstance(given, str | os.PathLike) else given)]


def filled(native: Native, known: type, given: Mapping[str, object]) -> Native:
    for name, value in given.items():
        if name not in known.__annotations__:
            raise TypeError(
                f"There is no option {name}. Choose from {', '.join(known.__annotations__)}."
            )
        if value is None:
            continue
        try:
            if name in ("stop", "files") and isinstance(value, str | os.PathLike | Sequence):
                setattr(native, name, listed(value))
            else:
                setattr(native, name, os.fspath(value) if isinstance(value, os.PathLike) else value)
        except TypeError:
            if isinstance(value, int) and value < 0:
                raise ValueError(f"{name} cannot be negative.") from None
            raise TypeError(
                f"{name} cannot be {value!r:.80}. See help(sluice.{known.__name__})."
            ) from None
    return native


def log_note(note: str) -> None:
    logging.getLogger("sluice").warning("%s", json.loads(note))
