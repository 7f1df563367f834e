"""Writes tests/data/models: tiny random checkpoints, and what `transformers` computes for them.

Each model is a folder with expected.json. Some have a GGUF twin, written with the `gguf` package.
"""

import json
import math
import shutil
from pathlib import Path
from typing import Any

import gemma4_files
import gguf
import gpt_oss_files
import numpy as np
import qwen_gguf
import tokenizers
import torch
import transformers

OUT = Path(__file__).resolve().parents[1] / "data" / "models"
VOCABULARY = 272
SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
THINKING = ["<think>", "</think>"]
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n"
    "{% if enable_thinking is true %}<think>\n{% endif %}{% endif %}"
)
# Long enough to cross pages, an attention segment and every window below.
LENGTH = 330
SHAPE = {
    "vocab_size": VOCABULARY,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 1024,
    "bos_token_id": None,
    "eos_token_id": 2,
    "pad_token_id": None,
}
SMALL = SHAPE | {"hidden_size": 32, "intermediate_size": 64, "tie_word_embeddings": True}
LLAMA3 = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}
YARN = {
    "rope_type": "yarn",
    "rope_theta": 1000.0,
    "factor": 4.0,
    "original_max_position_embeddings": 256,
}
GEMMA_ROPE = {
    "full_attention": {"rope_type": "linear", "factor": 8.0, "rope_theta": 1e6},
    "sliding_attention": {"rope_type": "default", "rope_theta": 1e4},
}
MIXTURE = {"num_experts": 6, "num_experts_per_tok": 2, "moe_intermediate_size": 32}
# Two key heads of two value heads each, so that the orders of heads differ between formats.
HYBRID: dict[str, Any] = SMALL | {
    "num_hidden_layers": 3,
    "layer_types": ["linear_attention", "full_attention", "linear_attention"],
    "head_dim": 16,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 4,
    "linear_key_head_dim": 16,
    "linear_value_head_dim": 16,
}
HYBRID_MIXTURE = HYBRID | MIXTURE | {"shared_expert_intermediate_size": 32}
SLIDING, FULL = "sliding_attention", "full_attention"
GEMMA4 = SMALL | {"head_dim": 16, "global_head_dim": 32, "sliding_window": 40}
LARGE_GEMMA4 = GEMMA4 | {"attention_k_eq_v": True, "num_global_key_value_heads": 1}
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "llama": ("llama", SHAPE | {"rope_parameters": LLAMA3}),
    # No width is a multiple of a vector or of a block.
    "llama-odd": (
        "llama",
        SMALL
        | {"hidden_size": 36, "intermediate_size": 50, "num_attention_heads": 6}
        | {"attention_bias": True, "mlp_bias": True, "vocab_size": 267},
    ),
    "mistral": ("mistral", SMALL | {"sliding_window": 70, "num_key_value_heads": 1}),
    "qwen2": ("qwen2", SMALL | {"rope_parameters": YARN}),
    "qwen3": ("qwen3", SMALL | {"head_dim": 32}),
    "gemma3": (
        "gemma3_text",
        SMALL
        | {"num_hidden_layers": 3, "head_dim": 16, "query_pre_attn_scalar": 16}
        | {"sliding_window": 40, "rope_parameters": GEMMA_ROPE}
        | {"layer_types": ["sliding_attention", "full_attention", "sliding_attention"]},
    ),
    # Like E2B: inputs for each layer, and three last layers that borrow two caches.
    "gemma4": (
        "gemma4_text",
        GEMMA4
        | {"num_hidden_layers": 7, "layer_types": [SLIDING, FULL] * 2 + [SLIDING, SLIDING, FULL]}
        | {"num_kv_shared_layers": 3, "use_double_wide_mlp": True, "intermediate_size": 32}
        | {"hidden_size_per_layer_input": 8, "vocab_size_per_layer_input": VOCABULARY}
        | {"final_logit_softcapping": 4.0},
    ),
    "gemma4_moe": (
        "gemma4_text",
        LARGE_GEMMA4
        | {"num_hidden_layers": 3, "layer_types": [SLIDING, FULL, FULL]}
        | {"hidden_size_per_layer_input": 0, "enable_moe_block": True, "intermediate_size": 32}
        | {"num_experts": 4, "top_k_experts": 2, "moe_intermediate_size": 32},
    ),
    "gemma4_unified": ("gemma4_unified_text", LARGE_GEMMA4),
    # Its experts are square, as the released ones are, so no shape shows a missed transposition.
    "gpt_oss": (
        "gpt_oss",
        SMALL
        | {"num_hidden_layers": 3, "head_dim": 16, "sliding_window": 40, "intermediate_size": 32}
        | {"num_local_experts": 3, "num_experts_per_tok": 2, "tie_word_embeddings": False}
        | {"rope_parameters": YARN | {"truncate": False}},
    ),
    "qwen3_moe": ("qwen3_moe", SMALL | MIXTURE | {"norm_topk_prob": True}),
    "qwen3_next": ("qwen3_next", HYBRID_MIXTURE),
    "qwen3_5_moe": ("qwen3_5_moe_text", HYBRID_MIXTURE),
    "qwen3_5": (
        "qwen3_5_text",
        HYBRID | {"num_hidden_layers": 5, "layer_types": (HYBRID["layer_types"][:2] * 3)[:5]},
    ),
    # Heads that fill no piece of the state, a plain layer, and weights that do not add up to one.
    "qwen3_next-odd": (
        "qwen3_next",
        HYBRID_MIXTURE
        | {"linear_num_value_heads": 6, "linear_key_head_dim": 10, "linear_value_head_dim": 53}
        | {"linear_conv_kernel_dim": 3, "attention_bias": True, "moe_intermediate_size": 20}
        | {"mlp_only_layers": [1], "norm_topk_prob": False},
    ),
    "gpt2": (
        "gpt2",
        {"vocab_size": VOCABULARY, "n_embd": 32, "n_layer": 2, "n_head": 2, "n_positions": 384}
        | {"bos_token_id": 0, "eos_token_id": 0},
    ),
}
TWINS = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "qwen2": gguf.MODEL_ARCH.QWEN2,
    "qwen3": gguf.MODEL_ARCH.QWEN3,
    "gemma3": gguf.MODEL_ARCH.GEMMA3,
    "gemma4": gguf.MODEL_ARCH.GEMMA4,
    "gemma4_moe": gguf.MODEL_ARCH.GEMMA4,
    "gpt_oss": gguf.MODEL_ARCH.GPT_OSS,
    "gpt2": gguf.MODEL_ARCH.GPT2,
    "qwen3_moe": gguf.MODEL_ARCH.QWEN3MOE,
    "qwen3_next": gguf.MODEL_ARCH.QWEN3NEXT,
    "qwen3_5": gguf.MODEL_ARCH.QWEN35,
    "qwen3_5_moe": gguf.MODEL_ARCH.QWEN35MOE,
}
STORED_AS = {"mistral": torch.float16, "llama-odd": torch.float32}


def make_tokenizer() -> Any:
    """A token for each byte, and one merge."""
    words = [*SPECIAL, *THINKING, *sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet()), "th"]
    model = tokenizers.models.BPE({word: i for i, word in enumerate(words)}, [("t", "h")])
    tokenizer = tokenizers.Tokenizer(model)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    tokenizer.add_special_tokens(SPECIAL)
    tokenizer.add_tokens(THINKING)
    return tokenizer


def weights_of(model: Any) -> dict[str, Any]:
    scalars = {key: value for key, value in model.named_buffers() if key.endswith("layer_scalar")}
    return dict(model.named_parameters()) | scalars


def make_model(name: str) -> Any:
    model_type, settings = MODELS[name]
    torch.manual_seed(sum(name.encode()))
    config = transformers.AutoConfig.for_model(model_type, **settings)
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager")
    # The default initialisation leaves attention flat and every norm and bias neutral.
    for key, parameter in weights_of(model).items():
        spread = 0.2 if parameter.ndim == 1 else 1.5 / math.sqrt(config.hidden_size)
        start = parameter.data if parameter.ndim == 1 else 0
        # Heads that remember from a few tokens to a few hundred.
        if key.endswith("A_log"):
            start = torch.linspace(-6, -1, len(parameter))
        # Gemma 4 does not scale its scores, so its queries' norms must.
        if key.endswith("q_norm.weight") and name.startswith("gemma4"):
            start, spread = 0.4, 0.1
        if key.endswith("sinks"):
            start, spread = 3, 2
        values = start + spread * torch.randn_like(parameter)
        parameter.data = values.to(STORED_AS.get(name, torch.bfloat16)).float()
    return model.eval()


def expectations(model: Any) -> dict[str, Any]:
    tokens = torch.randint(0, model.config.vocab_size, (1, LENGTH))
    with torch.no_grad():
        logprobs = model(tokens).logits[0].log_softmax(-1)
    following = logprobs[:-1].gather(1, tokens[0, 1:, None])[:, 0]
    return {
        "tokens": tokens[0].tolist(),
        "next_logprobs": [round(x, 5) for x in following.tolist()],
        "last_logprobs": [round(x, 5) for x in logprobs[-1].tolist()],
    }


def save_folder(model: Any, name: str, folder: Path, shard_size: str = "1GB") -> None:
    # Released files of Qwen3.5 stack their experts, and those of Qwen3 do not.
    model.to(STORED_AS.get(name, torch.bfloat16)).save_pretrained(
        folder, max_shard_size=shard_size, save_original_format=name != "qwen3_5_moe"
    )
    make_tokenizer().save(str(folder / "tokenizer.json"), pretty=False)
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": "<|im_end|>"}
    if name != "gpt2":
        settings["chat_template"] = TEMPLATE
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))


def write_settings(writer: Any, name: str, config: Any) -> None:
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_head_count(config.num_attention_heads)
    if name == "gpt2":
        writer.add_feed_forward_length(4 * config.hidden_size)
        writer.add_layer_norm_eps(config.layer_norm_epsilon)
        return
    if name.startswith("gemma4"):
        gemma4_files.write_settings(writer, config)
        return
    writer.add_feed_forward_length(getattr(config, "intermediate_size", 0))
    qwen_gguf.write_settings(writer, config)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    if name in ("gemma3", "gpt_oss") or (name.startswith("qwen3") and hasattr(config, "head_dim")):
        writer.add_key_length(config.head_dim)
        writer.add_value_length(config.head_dim)
    if name == "gemma3":
        writer.add_sliding_window(config.sliding_window)
        writer.add_sliding_window_pattern(2)
    if name == "gpt_oss":
        writer.add_sliding_window(config.sliding_window)
        gpt_oss_files.write_settings(writer, config)
    rope = config.rope_parameters.get("full_attention", config.rope_parameters)
    writer.add_rope_freq_base(rope["rope_theta"])
    if rope["rope_type"] in ("linear", "yarn"):
        writer.add_rope_scaling_type(gguf.RopeScalingType(rope["rope_type"]))
        writer.add_rope_scaling_factor(rope["factor"])
    if rope["rope_type"] == "yarn":
        writer.add_rope_scaling_orig_ctx_len(rope["original_max_position_embeddings"])


def write_vocabulary(writer: Any) -> None:
    ids = make_tokenizer().get_vocab()
    words = sorted(ids, key=ids.get) + [f"[PAD{i}]" for i in range(len(ids), VOCABULARY)]
    kinds = [gguf.TokenType.CONTROL] * len(SPECIAL) + [gguf.TokenType.USER_DEFINED] * len(THINKING)
    kinds += [gguf.TokenType.NORMAL] * (len(ids) - len(kinds))
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(words)
    writer.add_token_types(kinds + [gguf.TokenType.UNUSED] * (VOCABULARY - len(ids)))
    writer.add_token_merges(["t h"])
    writer.add_eos_token_id(2)
    writer.add_chat_template(TEMPLATE)


def write_tensors(writer: Any, name: str, model: Any) -> None:
    config = model.config
    names = gguf.get_tensor_name_map(TWINS[name], config.num_hidden_layers)
    parameters = {key: value.detach().float().numpy() for key, value in weights_of(model).items()}
    if name.startswith("gemma4"):
        tensors = gemma4_files.converted(parameters, config)
    elif name == "gpt_oss":
        tensors = gpt_oss_files.converted(parameters)
    else:
        tensors = qwen_gguf.converted(parameters, config)
    for key, values in tensors.items():
        if name == "llama" and ("q_proj" in key or "k_proj" in key):
            halves = values.reshape(-1, 2, config.head_dim // 2, config.hidden_size)
            values = halves.swapaxes(1, 2).reshape(values.shape)
        if name == "gemma3" and key.endswith("norm.weight"):
            values = values + 1
        if name == "gpt2" and ".h." in key:
            values = values.T
        is_matrix = values.ndim > 1 and "conv1d" not in key and not key.endswith("bias")
        is_packed = name == "gpt_oss" and values.ndim == 3
        kind = gguf.GGMLQuantizationType["MXFP4" if is_packed else "BF16" if is_matrix else "F32"]
        stored = gguf.quantize(np.ascontiguousarray(values), kind)
        writer.add_tensor(names.get_name(key, (".weight", ".bias")) or key, stored, raw_dtype=kind)
    if name == "llama":
        plain = LLAMA3["rope_theta"] ** -(torch.arange(0, config.head_dim, 2) / config.head_dim)
        divisors = plain / type(model.model.rotary_emb)(config).inv_freq
        writer.add_tensor("rope_freqs.weight", divisors.numpy())


def save_twin(model: Any, name: str, tensors_a_part: int = 0) -> None:
    architecture = gguf.MODEL_ARCH_NAMES[TWINS[name]]
    writer = gguf.GGUFWriter(OUT / f"{name}.gguf", architecture, split_max_tensors=tensors_a_part)
    write_settings(writer, name, model.config)
    write_vocabulary(writer)
    write_tensors(writer, name, model)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main() -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    for name in MODELS:
        model = make_model(name)
        packed = gpt_oss_files.draw_experts(model) if name == "gpt_oss" else None
        expected = expectations(model)
        save_folder(model, name, OUT / name)
        (OUT / name / "expected.json").write_text(json.dumps(expected) + "\n")
        if packed:
            gpt_oss_files.save_packed(OUT / name, packed, OUT / f"{name}-mxfp4")
        if name == "gemma4_moe":
            gemma4_files.use_released_keys(OUT / name)
        if name in TWINS:
            save_twin(model, name)
        if name == "llama":
            save_folder(model, name, OUT / "llama-sharded", shard_size="110KB")
            save_twin(model, name, tensors_a_part=12)


if __name__ == "__main__":
    main()
