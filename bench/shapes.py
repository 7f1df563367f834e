"""The model shapes and formats that are benchmarked."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    name: str
    architecture: str
    layers: int
    width: int
    feed_forward: int
    heads: int
    kv_heads: int
    head_size: int
    vocabulary: int
    context: int
    rope_theta: float
    norm_epsilon: float
    tied: bool = True

    def file_name(self, format_name: str) -> str:
        return f"{self.name}-{format_name}.gguf"


SHAPES = (
    Shape(
        name="SmolLM2-135M",
        architecture="llama",
        layers=30,
        width=576,
        feed_forward=1536,
        heads=9,
        kv_heads=3,
        head_size=64,
        vocabulary=49152,
        context=8192,
        rope_theta=1e5,
        norm_epsilon=1e-5,
    ),
    Shape(
        name="Qwen3-0.6B",
        architecture="qwen3",
        layers=28,
        width=1024,
        feed_forward=3072,
        heads=16,
        kv_heads=8,
        head_size=128,
        vocabulary=151936,
        context=40960,
        rope_theta=1e6,
        norm_epsilon=1e-6,
    ),
)
FORMATS = ("Q8_0", "Q4_0", "Q4_K_M")

# Each of these is timed on the last shape, in a file whose every matrix has that type.
TYPES = ("IQ4_XS", "IQ4_NL", "Q3_K", "Q2_K", "MXFP4")

LARGE = Shape(
    name="Llama-3.1-8B",
    architecture="llama",
    layers=32,
    width=4096,
    feed_forward=14336,
    heads=32,
    kv_heads=8,
    head_size=128,
    vocabulary=128256,
    context=131072,
    rope_theta=5e5,
    norm_epsilon=1e-5,
    tied=False,
)
LARGE_FORMATS = ("Q4_0", "Q4_K_M")
