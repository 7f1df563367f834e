"""Results. Their fields are keys of the commands' JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, Self


@dataclass(frozen=True)
class Record:
    @classmethod
    def _from(cls, record: Mapping[str, Any]) -> Self:
        return cls(**{field.name: record.get(field.name) for field in fields(cls)})


@dataclass(frozen=True)
class Passage(Record):
    """Lines count from 1. Only a PDF has pages."""

    path: str
    start_line: int
    end_line: int
    page: int | None
    score: float
    text: str


@dataclass(frozen=True)
class Answer(Record):
    text: str
    tokens: list[int]
    logprobs: list[float]
    prompt_tokens: int
    cached_tokens: int
    finish_reason: Literal["stop", "length", "cancelled"]
    looped: bool
    ttft_ms: float
    decode_tokens_per_s: float
    sources: list[Passage]


@dataclass(frozen=True)
class Plan(Record):
    """Every figure is predicted."""

    parameters: int
    weight_bytes: int
    kv_bytes: int
    peak_bytes: int
    fits: bool
    largest_context: int
    ttft_ms: float
    prefill_tokens_per_s: float
    decode_tokens_per_s: float
    joules_per_token: float | None
    typical_error: float
    notes: list[str]
    would_fit: list[str]
