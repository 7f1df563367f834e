"""How released files store Gemma 4."""

import json
from pathlib import Path
from typing import Any

import numpy as np


def write_settings(writer: Any, config: Any) -> None:
    layers = [config.per_layer_config[i] for i in range(config.num_hidden_layers)]
    doubled = [config.use_double_wide_mlp and mode == "reuse" for mode in config.kv_sharing_modes]
    writer.add_feed_forward_length([config.intermediate_size * (1 + wide) for wide in doubled])
    writer.add_head_count_kv([layer.num_key_value_heads for layer in layers])
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_key_length(layers[-1].head_dim)
    writer.add_value_length(layers[-1].head_dim)
    writer.add_rope_dimension_count(layers[-1].head_dim)
    writer.add_key_length_swa(layers[0].head_dim)
    writer.add_value_length_swa(layers[0].head_dim)
    writer.add_rope_freq_base(config.rope_parameters["full_attention"]["rope_theta"])
    writer.add_rope_freq_base_swa(config.rope_parameters["sliding_attention"]["rope_theta"])
    writer.add_sliding_window(config.sliding_window)
    writer.add_sliding_window_pattern([kind == "sliding_attention" for kind in config.layer_types])
    writer.add_shared_kv_layers(config.num_kv_shared_layers)
    writer.add_embedding_length_per_layer_input(config.hidden_size_per_layer_input)
    if config.final_logit_softcapping:
        writer.add_final_logit_softcapping(config.final_logit_softcapping)
    if config.enable_moe_block:
        writer.add_expert_count(config.num_experts)
        writer.add_expert_used_count(config.top_k_experts)
        writer.add_expert_feed_forward_length(config.moe_intermediate_size)


def converted(parameters: dict[str, Any], config: Any) -> dict[str, Any]:
    """Under names that the `gguf` package maps, or its own."""
    pairs = config.per_layer_config[config.num_hidden_layers - 1].head_dim // 2
    tensors = {"rope_freqs.weight": np.where(np.arange(pairs) < pairs // 4, 1, 1e30)}
    for key, values in parameters.items():
        if key.endswith("scale"):
            owner = "ffn_down_exps" if "per_expert" in key else "ffn_gate_inp"
            tensors[f"blk.{key.split('.')[2]}.{owner}.scale"] = values
        else:
            tensors[key.removesuffix(".weight") + ".weight"] = values
    return tensors


def use_released_keys(folder: Path) -> None:
    """The released configs are older than `per_layer_config`."""
    config = json.loads((folder / "config.json").read_text())
    [full, *_] = config.pop("per_layer_config").values()
    config["global_head_dim"] = full["head_dim"]
    config["num_global_key_value_heads"] = full.get("num_key_value_heads")
    outer = {"model_type": "gemma4", "text_config": config}
    (folder / "config.json").write_text(json.dumps(outer, indent=2) + "\n")
