"""The shapes of well-known models, as the configs that `sluice plan` and `sluice bench` take."""

import json
from pathlib import Path
from typing import Any

Config = dict[str, Any]


def decoder(
    family: str,
    layers: int,
    width: int,
    feed_forward: int,
    heads: tuple[int, int, int],
    vocabulary: int,
    tied: bool,
    **more: object,
) -> Config:
    """`heads` has the query heads, the KV heads and the size of each."""
    return {
        "model_type": family,
        "num_hidden_layers": layers,
        "hidden_size": width,
        "intermediate_size": feed_forward,
        "num_attention_heads": heads[0],
        "num_key_value_heads": heads[1],
        "head_dim": heads[2],
        "vocab_size": vocabulary,
        "tie_word_embeddings": tied,
        "max_position_embeddings": 32768,
        **more,
    }


GEMMA: Config = {"sliding_window": 512, "sliding_window_pattern": 6}
E2B: Config = {
    "layer_types": (["sliding_attention"] * 4 + ["full_attention"]) * 7,
    "num_kv_shared_layers": 20,
    "use_double_wide_mlp": True,
}
E4B: Config = {"num_kv_shared_layers": 18}
HYBRID: Config = {"linear_num_key_heads": 16, "linear_num_value_heads": 16}
MIXTURE: Config = {"num_experts": 32, "num_experts_per_tok": 4, "moe_intermediate_size": 512}
LATENT: Config = {
    "q_lora_rank": 1536,
    "kv_lora_rank": 512,
    "qk_nope_head_dim": 128,
    "qk_rope_head_dim": 64,
    "v_head_dim": 128,
    "index_n_heads": 64,
    "index_head_dim": 128,
    "first_k_dense_replace": 3,
}

CONFIGS = {
    "SmolLM2-135M": decoder("llama", 30, 576, 1536, (9, 3, 64), 49152, True),
    "SmolLM2-360M": decoder("llama", 32, 960, 2560, (15, 5, 64), 49152, True),
    "SmolLM2-1.7B": decoder("llama", 24, 2048, 8192, (32, 32, 64), 49152, True),
    "TinyLlama-1.1B": decoder("llama", 22, 2048, 5632, (32, 4, 64), 32000, False),
    "Llama-2-7B": decoder("llama", 32, 4096, 11008, (32, 32, 128), 32000, False),
    "Llama-2-13B": decoder("llama", 40, 5120, 13824, (40, 40, 128), 32000, False),
    "Llama-3.2-1B": decoder("llama", 16, 2048, 8192, (32, 8, 64), 128256, True),
    "Llama-3.2-3B": decoder("llama", 28, 3072, 8192, (24, 8, 128), 128256, True),
    "Llama-3.1-8B": decoder("llama", 32, 4096, 14336, (32, 8, 128), 128256, False),
    "Qwen2.5-0.5B": decoder("qwen2", 24, 896, 4864, (14, 2, 64), 151936, True),
    "Qwen2.5-3B": decoder("qwen2", 36, 2048, 11008, (16, 2, 128), 151936, True),
    "Qwen2.5-7B": decoder("qwen2", 28, 3584, 18944, (28, 4, 128), 152064, False),
    "Qwen2.5-14B": decoder("qwen2", 48, 5120, 13824, (40, 8, 128), 152064, False),
    "R1-Distill-1.5B": decoder("qwen2", 28, 1536, 8960, (12, 2, 128), 151936, False),
    "Qwen3-0.6B": decoder("qwen3", 28, 1024, 3072, (16, 8, 128), 151936, True),
    "Qwen3.5-0.8B": decoder("qwen3_5_text", 24, 1024, 3584, (8, 2, 256), 248320, True, **HYBRID),
    "Qwen3.5-2B": decoder("qwen3_5_text", 24, 2048, 6144, (8, 2, 256), 248320, True, **HYBRID),
    "Gemma-3-270M": decoder("gemma3_text", 18, 640, 2048, (4, 1, 256), 262144, True, **GEMMA),
    "Gemma-3-1B": decoder("gemma3_text", 26, 1152, 6912, (4, 1, 256), 262144, True, **GEMMA),
    "Gemma-4-E2B": decoder("gemma4_text", 35, 1536, 6144, (8, 1, 256), 262144, True, **E2B),
    "Gemma-4-E4B": decoder("gemma4_text", 42, 2560, 10240, (8, 2, 256), 262144, True, **E4B),
    "GPT-2-medium": {"model_type": "gpt2", "n_layer": 24, "n_embd": 1024, "n_head": 16},
    # No real mixture is small enough to time in seconds.
    "Mixture-1B": decoder("qwen3_moe", 16, 1024, 3072, (16, 4, 128), 65536, True, **MIXTURE),
    "DeepSeek-layer": decoder("deepseek_v32", 1, 7168, 18432, (128, 128, 64), 1024, True, **LATENT),
}


def write_config(model: str, folder: Path) -> Path:
    path = folder / f"{model}.json"
    path.write_text(json.dumps(CONFIGS[model]))
    return path
