#!/usr/bin/env python3
"""Writes the benchmark's GGUF files: real shapes with seeded random weights and no tokenizer."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import gguf
import numpy as np

from programs import output_of
from shapes import FORMATS, SHAPES, Shape


def tensor_sizes(shape: Shape) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Matrices are (outputs, inputs). The head is tied, so there is no output matrix."""
    queries = shape.heads * shape.head_size
    keys = shape.kv_heads * shape.head_size
    layer: dict[str, tuple[int, ...]] = {
        "attn_norm": (shape.width,),
        "attn_q": (queries, shape.width),
        "attn_k": (keys, shape.width),
        "attn_v": (keys, shape.width),
        "attn_output": (shape.width, queries),
        "ffn_norm": (shape.width,),
        "ffn_gate": (shape.feed_forward, shape.width),
        "ffn_up": (shape.feed_forward, shape.width),
        "ffn_down": (shape.width, shape.feed_forward),
    }
    if shape.architecture == "qwen3":
        layer |= {"attn_q_norm": (shape.head_size,), "attn_k_norm": (shape.head_size,)}
    yield "token_embd.weight", (shape.vocabulary, shape.width)
    for index in range(shape.layers):
        for name, size in layer.items():
            yield f"blk.{index}.{name}.weight", size
    yield "output_norm.weight", (shape.width,)


def write_f16(shape: Shape, path: Path) -> None:
    writer = gguf.GGUFWriter(path, shape.architecture)
    writer.add_name(f"{shape.name} with random weights")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_block_count(shape.layers)
    writer.add_context_length(shape.context)
    writer.add_embedding_length(shape.width)
    writer.add_feed_forward_length(shape.feed_forward)
    writer.add_head_count(shape.heads)
    writer.add_head_count_kv(shape.kv_heads)
    writer.add_key_length(shape.head_size)
    writer.add_value_length(shape.head_size)
    writer.add_rope_dimension_count(shape.head_size)
    writer.add_rope_freq_base(shape.rope_theta)
    writer.add_layer_norm_rms_eps(shape.norm_epsilon)
    writer.add_vocab_size(shape.vocabulary)
    writer.add_tokenizer_model("none")

    random = np.random.default_rng(seed=0)
    for name, size in tensor_sizes(shape):
        if len(size) == 1:
            writer.add_tensor(name, np.ones(size, np.float32))
        else:
            # A variance of 1 / inputs keeps activations near 1, far from overflow and subnormals.
            values = random.standard_normal(size, np.float32) * size[1] ** -0.5
            writer.add_tensor(name, values.astype(np.float16))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quantize", type=Path, required=True, help="llama.cpp's llama-quantize")
    parser.add_argument("--out", type=Path, required=True, help="the folder to fill")
    args = parser.parse_args()

    args.out.mkdir(parents=True, exist_ok=True)
    for shape in SHAPES:
        missing = [name for name in FORMATS if not (args.out / shape.file_name(name)).exists()]
        if not missing:
            continue
        # A file gets its final name only when it is whole, since a later run skips what exists.
        with tempfile.TemporaryDirectory(dir=args.out) as scratch:
            source, quantised = Path(scratch, "f16.gguf"), Path(scratch, "quantised.gguf")
            write_f16(shape, source)
            for name in missing:
                output_of(args.quantize, source, quantised, name)
                print(quantised.rename(args.out / shape.file_name(name)), flush=True)


if __name__ == "__main__":
    main()
