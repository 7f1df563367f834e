"""Writes tests/data/blocks.gguf: random blocks of each format, and the `gguf` package's values."""

from pathlib import Path

import gguf
import numpy as np

OUT = Path(__file__).resolve().parents[1] / "data" / "blocks.gguf"
VALUES = 512
# Where each format keeps its f16 fields, which must be finite.
HALVES = {
    "F16": [0],
    "BF16": [0],
    "Q8_0": [0],
    "Q4_0": [0],
    "Q4_1": [0, 2],
    "Q5_0": [0],
    "Q5_1": [0, 2],
    "Q4_K": [0, 2],
    "Q5_K": [0, 2],
    "Q6_K": [208],
    "Q2_K": [80, 82],
    "Q3_K": [108],
    "IQ4_NL": [0],
    "IQ4_XS": [0],
    "MXFP4": [],
}


def main() -> None:
    random = np.random.default_rng(1)
    writer = gguf.GGUFWriter(OUT, "blocks")
    for name, offsets in HALVES.items():
        kind = gguf.GGMLQuantizationType[name]
        block_values, block_bytes = gguf.GGML_QUANT_SIZES[kind]
        blocks = random.integers(0, 256, (VALUES // block_values, block_bytes), dtype=np.uint8)
        for offset in offsets:
            blocks[:, offset + 1] &= 0xBF
        if name == "MXFP4":
            blocks[:4, 0] = [0, 1, 2, 252]
            blocks[:, 0] %= 253
        writer.add_tensor(name, blocks.reshape(-1), raw_dtype=kind)
        writer.add_tensor(f"{name}.values", gguf.dequantize(blocks.reshape(-1), kind))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main()
