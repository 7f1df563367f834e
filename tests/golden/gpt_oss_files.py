"""How released files store gpt-oss, whose experts are MXFP4."""

import json
import shutil
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers.integrations.mxfp4 import convert_moe_packed_tensors

# Gates are large, so that many are clamped.
EXPONENTS = {"gate_up_proj": 124, "down_proj": 118}


def draw_experts(model: Any) -> dict[str, Any]:
    """Sets the experts' matrices to random blocks, and returns those."""
    packed: dict[str, Any] = {}
    for key, parameter in model.named_parameters():
        if exponent := EXPONENTS.get(key.rsplit(".")[-1]):
            count, inputs, outputs = parameter.shape
            shape = (count, outputs, inputs // 32)
            blocks = torch.randint(0, 256, (*shape, 16), dtype=torch.uint8)
            scales = torch.randint(exponent, exponent + 3, shape, dtype=torch.uint8)
            parameter.data = convert_moe_packed_tensors(blocks, scales, dtype=torch.float32)
            packed |= {f"{key}_blocks": blocks, f"{key}_scales": scales}
    return packed


def save_packed(source: Path, packed: dict[str, Any], folder: Path) -> None:
    """A matrix's two tensors may lie in different shards."""
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("*.safetensors", "expected.json"))
    tensors = load_file(source / "model.safetensors") | packed
    tensors = {key: values for key, values in tensors.items() if f"{key}_blocks" not in packed}
    files = {key: f"model-{int(key.endswith('_scales'))}.safetensors" for key in sorted(tensors)}
    for file in set(files.values()):
        save_file({key: tensors[key] for key in files if files[key] == file}, folder / file)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": files}))
    config = json.loads((folder / "config.json").read_text())
    config["quantization_config"] = {"quant_method": "mxfp4"}
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n")


def write_settings(writer: Any, config: Any) -> None:
    writer.add_expert_count(config.num_local_experts)
    writer.add_expert_used_count(config.num_experts_per_tok)
    writer.add_expert_feed_forward_length(config.intermediate_size)


def converted(parameters: dict[str, Any]) -> dict[str, Any]:
    """Under names that the `gguf` package maps."""
    tensors = {}
    for key, values in parameters.items():
        if ".experts." not in key:
            tensors[key + ".weight" * key.endswith("sinks")] = values
            continue
        name = key.replace("_bias", ".bias") if key.endswith("_bias") else f"{key}.weight"
        rows = values.swapaxes(1, -1)
        if "gate_up" in key:
            tensors[name.replace("gate_up", "gate")] = rows[:, 0::2]
            tensors[name.replace("gate_up", "up")] = rows[:, 1::2]
        else:
            tensors[name] = rows
    return tensors
