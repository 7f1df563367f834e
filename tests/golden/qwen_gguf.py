"""How GGUF stores Qwen's mixtures and linear hybrids."""

from typing import Any

import numpy as np


def is_hybrid(config: Any) -> bool:
    return hasattr(config, "linear_num_key_heads")


def write_settings(writer: Any, config: Any) -> None:
    if hasattr(config, "moe_intermediate_size"):
        writer.add_expert_count(config.num_experts)
        writer.add_expert_used_count(config.num_experts_per_tok)
        writer.add_expert_feed_forward_length(config.moe_intermediate_size)
    if hasattr(config, "shared_expert_intermediate_size"):
        writer.add_expert_shared_feed_forward_length(config.shared_expert_intermediate_size)
    if not is_hybrid(config):
        return
    writer.add_ssm_conv_kernel(config.linear_conv_kernel_dim)
    writer.add_ssm_state_size(config.linear_key_head_dim)
    writer.add_ssm_group_count(config.linear_num_key_heads)
    writer.add_ssm_time_step_rank(config.linear_num_value_heads)
    writer.add_ssm_inner_size(config.linear_num_value_heads * config.linear_value_head_dim)
    writer.add_full_attention_interval(config.layer_types.index("full_attention") + 1)
    writer.add_rope_dimension_count(config.head_dim // 4)


def tiled(key: str, values: Any, config: Any) -> Any:
    """Qwen3.5 lists the first value head of every key head, then the second, and so on."""
    heads = np.arange(config.linear_num_value_heads)
    heads = heads.reshape(config.linear_num_key_heads, -1).T.ravel()
    dim = config.linear_value_head_dim
    rows = (heads[:, None] * dim + np.arange(dim)).ravel()
    before = 2 * config.linear_num_key_heads * config.linear_key_head_dim
    if "in_proj_qkv" in key or "conv1d" in key:
        return np.concatenate([values[:before], values[before + rows]])
    if "in_proj_z" in key:
        return values[rows]
    if "out_proj" in key:
        return values[:, rows]
    return values if "norm" in key else values[heads]


def converted(parameters: dict[str, Any], config: Any) -> dict[str, Any]:
    """Under names that the `gguf` package maps. Other families pass unchanged."""
    tensors = {}
    for key, values in parameters.items():
        if "linear_attn" in key and config.model_type.startswith("qwen3_5"):
            values = tiled(key, values, config)
        if key.endswith("A_log"):
            tensors[key] = -np.exp(values)
        elif key.endswith("dt_bias"):
            tensors[key.replace("dt_bias", "dt_proj.bias")] = values
        elif "conv1d" in key or "shared_expert_gate" in key:
            tensors[key] = values.squeeze()
        elif is_hybrid(config) and key.endswith("norm.weight") and "linear_attn" not in key:
            tensors[key] = values + 1
        elif key.endswith("gate_up_proj"):
            for name, half in zip(("gate", "up"), np.split(values, 2, axis=1), strict=True):
                tensors[key.replace("gate_up_proj", f"{name}_proj.weight")] = half
        elif key.endswith("down_proj"):
            tensors[f"{key}.weight"] = values
        elif "in_proj_qkvz" in key:
            by_head = values.reshape(config.linear_num_key_heads, -1, config.hidden_size)
            dim = config.linear_key_head_dim
            cuts = [dim, 2 * dim, by_head.shape[1] // 2 + dim]
            *qkv, z = (part.reshape(-1, config.hidden_size) for part in np.split(by_head, cuts, 1))
            layer = key.split(".")[2]
            tensors[f"blk.{layer}.attn_qkv.weight"] = np.concatenate(qkv)
            tensors[f"blk.{layer}.attn_gate.weight"] = z
        else:
            tensors[key] = values
    return tensors
