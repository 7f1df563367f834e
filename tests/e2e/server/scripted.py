"""Builds a real checkpoint that gives one answer, whatever it is asked."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from tokenizers import AddedToken, Tokenizer

BASE = Path(__file__).resolve().parents[2] / "data" / "models" / "llama"
WIDTH = 128

TEMPLATE = """\
{%- if tools %}<|im_start|>tools
{{ tools | tojson }}<|im_end|>
{% endif %}
{%- for message in messages %}
{%- if message.role == 'system' and not loop.first %}{{ raise_exception('Too late') }}{% endif -%}
<|im_start|>{{ message.role }}
{{ message.content }}
{%- for call in message.tool_calls %}CALL{% endfor %}<|im_end|>
{% endfor -%}
<|im_start|>assistant
{{ '<think></think>' if enable_thinking is false }}"""

CALLS = {
    "tagged": '<tool_call>{"name": "{{ call.function.name }}", '
    '"arguments": {{ call.function.arguments | tojson }}}</tool_call>',
    "function": "<tool_call><function={{ call.function.name }}>"
    "{% for key, value in call.function.arguments | items %}"
    "<parameter={{ key }}>{{ value }}</parameter>{% endfor %}</function></tool_call>",
    "bare": '{"name": "{{ call.function.name }}", '
    '"parameters": {{ call.function.arguments | tojson }}}',
}


MARKUP_TOKENS = {
    "gemma4": [
        *("<|channel>", "<channel|>", "<|tool_call>", "<tool_call|>", '<|"|>'),
        "<|tool_response>",
    ],
    "harmony": ["<|channel|>", "<|message|>", "<|start|>", "<|end|>", "<|constrain|>", "<|call|>"],
}
OPENINGS = {
    "gemma4": "model:{{ '<|channel>thought\\n<channel|>' if enable_thinking is false }}",
    "harmony": "<|start|>assistant",
}


def template(calls):
    if calls in OPENINGS:
        return "{{ tools | tojson }}{% for m in messages %}OPEN{{ m }}{% endfor %}OPEN".replace(
            "OPEN", OPENINGS[calls]
        )
    return TEMPLATE.replace("CALL", CALLS[calls])


def add_pieces(tokenizer, script):
    """Cuts the script into tokens that all differ, with no regard for its tags."""
    ids = []
    while script:
        length = 1 if isinstance(script, list) else 5
        piece = script[0] if isinstance(script, list) else script[:length]
        while isinstance(script, str) and length < len(script):
            if tokenizer.token_to_id(piece) is None and len(script) - length > 4:
                break
            length += 1
            piece = script[:length]
        if tokenizer.token_to_id(piece) is None:
            tokenizer.add_tokens([AddedToken(piece, normalized=False)])
        ids.append(tokenizer.token_to_id(piece))
        script = script[length:]
    assert len(set(ids)) == len(ids) < WIDTH
    return ids


def build(folder, script, calls="tagged"):
    """The layers do nothing, and the head maps each token of the script to the next.

    A script that is a list is already cut into tokens.
    """
    tokenizer = Tokenizer.from_file(str(BASE / "tokenizer.json"))
    end = tokenizer.token_to_id("<|im_end|>")
    tokenizer.add_special_tokens(MARKUP_TOKENS.get(calls, []))
    ids = add_pieces(tokenizer, script)
    size = tokenizer.get_vocab_size()
    place = np.zeros(size, int)
    place[ids] = range(1, len(ids) + 1)
    head = np.zeros((size, WIDTH), np.float32)
    head[[*ids, end], range(len(ids) + 1)] = 2
    layer = "model.layers.0."
    products = [f"self_attn.{x}_proj" for x in "qkvo"] + [
        f"mlp.{x}_proj" for x in ("gate", "up", "down")
    ]
    norms = ["model.norm", f"{layer}input_layernorm", f"{layer}post_attention_layernorm"]
    tensors = {f"{layer}{name}.weight": np.zeros((WIDTH, WIDTH), np.float32) for name in products}
    tensors |= {f"{name}.weight": np.ones(WIDTH, np.float32) for name in norms}
    tensors |= {
        "model.embed_tokens.weight": np.eye(WIDTH, dtype=np.float32)[place],
        "lm_head.weight": head,
    }
    config = {
        "model_type": "llama",
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_attention_heads": 4,
        "num_hidden_layers": 1,
        "vocab_size": size,
        "max_position_embeddings": 4096,
        "eos_token_id": end,
        "tie_word_embeddings": False,
    }
    folder.mkdir()
    save_file(tensors, folder / "model.safetensors")
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "chat_template.jinja").write_text(template(calls))
    return folder
