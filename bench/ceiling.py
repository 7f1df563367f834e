"""A cell's limit: the tokens a second that the machine's measured rates would allow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import gguf

from cells import Workload
from shapes import Shape

F16_BYTES = 2
EIGHT_BITS = ("Q8_0", "IQ4_NL", "IQ4_XS")


@dataclass(frozen=True)
class Tensor:
    name: str
    type_name: str
    is_matrix: bool
    elements: int
    bytes: int


@cache
def read_tensors(model: Path) -> Sequence[Tensor]:
    return [
        Tensor(t.name, t.tensor_type.name, len(t.shape) == 2, int(t.n_elements), int(t.n_bytes))
        for t in gguf.GGUFReader(model).tensors
    ]


def is_only_looked_up(shape: Shape, tensor: Tensor) -> bool:
    return not shape.tied and tensor.name.startswith("token_embd.")


def prefill_seconds(
    shape: Shape, tensors: Sequence[Tensor], rows: int, rates: Mapping[str, float]
) -> float:
    # Only the last row's logits are wanted, so past the last cache write one row is enough.
    last_layer = f"blk.{shape.layers - 1}."
    cache_writes = (f"{last_layer}attn_k.", f"{last_layer}attn_v.")
    seconds = 0.0
    for tensor in tensors:
        if not tensor.is_matrix or is_only_looked_up(shape, tensor):
            continue
        is_late = tensor.name.startswith((last_layer, "token_embd.", "output."))
        needed_rows = 1 if is_late and not tensor.name.startswith(cache_writes) else rows
        # Codes of up to six bits share one loop.
        rate = rates["int8_ops" if tensor.type_name in EIGHT_BITS else "int4_ops"]
        seconds += 2 * tensor.elements * needed_rows / rate

    query_key_pairs = (shape.layers - 1) * rows * (rows + 1) // 2 + rows
    # A pair costs each head two products, one for the score and one for the value.
    return seconds + 4 * shape.heads * shape.head_size * query_key_pairs / rates["f32_flops"]


def decode_bytes(shape: Shape, tensors: Sequence[Tensor], work: Workload) -> float:
    """What the average step reads."""
    positions = work.depth + (work.generate + 1) / 2
    position_bytes = shape.layers * 2 * shape.kv_heads * shape.head_size * F16_BYTES
    weights = sum(tensor.bytes for tensor in tensors if not is_only_looked_up(shape, tensor))
    return weights + positions * position_bytes


def tokens_per_second(
    shape: Shape, tensors: Sequence[Tensor], work: Workload, rates: Mapping[str, float]
) -> float:
    if work.prompt:
        return work.prompt / prefill_seconds(shape, tensors, work.prompt, rates)
    return rates["memory_bytes_per_s"] / decode_bytes(shape, tensors, work)
