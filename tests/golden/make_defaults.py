"""Writes tests/data/defaults.json and sampling.json, from `transformers`."""

import json
from pathlib import Path
from typing import Any

import torch
import transformers

DATA = Path(__file__).resolve().parents[1] / "data"
NEUTRAL = {"repetition_penalty": 1.0, "temperature": 1.0, "top_k": 0, "top_p": 1.0, "min_p": 0.0}
SAMPLING: list[dict[str, float]] = [
    {},
    {"temperature": 0.5},
    {"top_k": 4},
    {"top_p": 0.8},
    {"min_p": 0.2},
    {"repetition_penalty": 2.0},
    {"repetition_penalty": 1.3, "temperature": 1.7, "top_k": 8, "top_p": 0.85, "min_p": 0.1},
]


def family_defaults(model_type: str) -> dict[str, Any]:
    config = transformers.AutoConfig.for_model(model_type)
    with torch.device("meta"):
        model = transformers.AutoModelForCausalLM.from_config(config)
    rotary = getattr(model.base_model, "rotary_emb", None)
    buffers = type(rotary)(config).named_buffers() if rotary else []
    scalars = sum(key.endswith("layer_scalar") for key, _ in model.named_buffers())
    return {
        "parameters": model.num_parameters() + scalars,
        "context": config.max_position_embeddings,
        "first_window": getattr(config, "sliding_window", None) or 0,
        "lowest_frequencies": sorted({values[values > 0][-1].item() for _, values in buffers}),
    }


def probabilities(logits: Any, history: Any, settings: dict[str, Any]) -> Any:
    steps = [
        transformers.RepetitionPenaltyLogitsProcessor(settings["repetition_penalty"]),
        transformers.TemperatureLogitsWarper(settings["temperature"]),
        transformers.TopKLogitsWarper(settings["top_k"] or logits.shape[1]),
        transformers.TopPLogitsWarper(settings["top_p"]),
        transformers.MinPLogitsWarper(settings["min_p"]),
    ]
    return transformers.LogitsProcessorList(steps)(history, logits).softmax(-1)[0].tolist()


def main() -> None:
    types = ["llama", "mistral", "qwen2", "qwen3", "gemma3_text", "gpt2"]
    types += ["qwen3_moe", "qwen3_next", "qwen3_5_text", "qwen3_5_moe_text"]
    types += ["gemma4_text", "gemma4_unified_text", "gpt_oss"]
    defaults = {model_type: family_defaults(model_type) for model_type in types}
    (DATA / "defaults.json").write_text(json.dumps(defaults, indent=1) + "\n")

    torch.manual_seed(1)
    logits = 1.5 * torch.randn(1, 20)
    history = torch.tensor([[logits.argmax(), logits.argmin(), 3, 3]])
    cases = [NEUTRAL | settings for settings in SAMPLING]
    golden = {
        "logits": logits[0].tolist(),
        "history": history[0].tolist(),
        "cases": [case | {"probabilities": probabilities(logits, history, case)} for case in cases],
    }
    (DATA / "sampling.json").write_text(json.dumps(golden) + "\n")


if __name__ == "__main__":
    main()
