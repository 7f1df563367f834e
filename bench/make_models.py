#!/usr/bin/env python3
"""Writes the benchmark's GGUF files: real shapes with seeded random weights and no tokenizer."""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import gguf
import numpy as np

from programs import output_of
from shapes import FORMATS, LARGE, LARGE_FORMATS, SHAPES, TYPES, Shape


def tensor_sizes(shape: Shape) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Matrices are (outputs, inputs)."""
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
    if not shape.tied:
        yield "output.weight", (shape.vocabulary, shape.width)


def start_file(shape: Shape, path: Path) -> gguf.GGUFWriter:
    writer = gguf.GGUFWriter(path, shape.architecture)
    writer.add_name(f"{shape.name} with random weights")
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
    return writer


def finish_file(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_f16(shape: Shape, path: Path, inputs: int | None = None) -> None:
    writer = start_file(shape, path)
    random = np.random.default_rng(seed=0)
    for name, size in tensor_sizes(shape):
        if len(size) == 1:
            writer.add_tensor(name, np.ones(size, np.float32))
        else:
            # A variance of 1 / inputs keeps activations near 1, far from overflow and subnormals.
            values = random.standard_normal(size, np.float32) * (inputs or size[1]) ** -0.5
            writer.add_tensor(name, values.astype(np.float16))
    finish_file(writer)


def write_drawn(shape: Shape, format_name: str, quantize: Path, scratch: Path, path: Path) -> None:
    """Quantising 8B values takes a quarter of an hour. So llama-quantize gets a model with 256
    rows and columns and as many layers, and its rows are drawn at random to fill the real ones."""
    small = replace(shape, width=256, feed_forward=256, heads=4, kv_heads=1, vocabulary=256)
    write_f16(replace(small, head_size=64), scratch / "small.gguf", shape.width)
    files = (scratch / "small.gguf", scratch / "blocks.gguf")
    if format_name in TYPES:
        flags = ("--token-embedding-type", format_name, "--tensor-type", f"blk={format_name}")
        output_of(quantize, *flags, *files, "Q8_0")
    else:
        output_of(quantize, *files, format_name)
    patterns = {tensor.name: tensor for tensor in gguf.GGUFReader(scratch / "blocks.gguf").tensors}
    writer = start_file(shape, path)
    random = np.random.default_rng(seed=0)
    for name, size in tensor_sizes(shape):
        if len(size) == 1:
            writer.add_tensor(name, np.ones(size, np.float32))
        else:
            rows = patterns[name].data
            drawn = rows[random.integers(len(rows), size=(size[0], size[1] // 256))]
            writer.add_tensor(
                name, drawn.reshape(size[0], -1), raw_dtype=patterns[name].tensor_type
            )
    finish_file(writer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quantize", type=Path, required=True, help="llama.cpp's llama-quantize")
    parser.add_argument("--out", type=Path, required=True, help="the folder to fill")
    parser.add_argument("--large", action="store_true", help="also the 8B shape, 10 GB in all")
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
    drawn = [(SHAPES[-1], name) for name in TYPES] + [
        (LARGE, name) for name in LARGE_FORMATS if args.large
    ]
    for shape, name in drawn:
        if not (target := args.out / shape.file_name(name)).exists():
            with tempfile.TemporaryDirectory(dir=args.out) as scratch:
                write_drawn(shape, name, args.quantize, Path(scratch), Path(scratch, "drawn.gguf"))
                print(Path(scratch, "drawn.gguf").rename(target), flush=True)


if __name__ == "__main__":
    main()
