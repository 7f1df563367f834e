"""Writes tests/data/sparse.json: sparse prefill, stated over the layers of `transformers`."""

import json
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
import transformers

DATA = Path(__file__).resolve().parents[1] / "data"
BLOCK = 64
SCORING_ROWS = 128
PROMPT = 1500
ANSWER = 5
# A lead that ends inside a block, and something to keep in the middle.
DROPPABLE = [(150, 700), (730, PROMPT - 200)]
CASES = {"llama": ([0, 1], 0.6), "gemma3": ([1], 0.5), "qwen3_5": ([1, 3], 0.7)}
CASES |= {"gemma4": ([1], 0.5), "gpt_oss": ([1], 0.5)}


def surviving_blocks(shares: Any, candidates: list[int], keep_mass: float) -> list[int]:
    """`shares` is heads by rows by blocks. Candidates are the blocks with a token to drop."""
    peaks = torch.zeros(shares.shape[-1], dtype=shares.dtype)
    peaks[candidates] = shares.amax((0, 1))[candidates]
    padded = torch.nn.functional.pad(peaks, (1, 1))
    mass = peaks.maximum(padded[:-2].maximum(padded[2:]) / 2)
    ranked = sorted(candidates, key=lambda block: (-mass[block], block))
    total = mass[ranked].sum()
    return [block for i, block in enumerate(ranked) if mass[ranked[:i]].sum() <= keep_mass * total]


def sparse_prefill(model: Any, tokens: Any, drop_layers: list[int], keep_mass: float) -> Any:
    """Returns each token's depth, and the logits from the prompt's last token on."""
    layers = model.model.layers
    inputs: list[Any] = []
    hooks = [
        layer.register_forward_pre_hook(lambda _, a, k: inputs.append((a, k)), with_kwargs=True)
        for layer in layers
    ]
    model(tokens[None], use_cache=False)
    for hook in hooks:
        hook.remove()

    droppable = torch.zeros(len(tokens), dtype=torch.bool)
    for begin, end in DROPPABLE:
        droppable[begin:end] = True
    live = torch.arange(len(tokens))
    depths = torch.zeros(len(tokens), dtype=torch.int)
    hidden = inputs[0][0][0]
    weights: list[Any] = []
    lent: dict[str, Any] = {}
    for index, layer in enumerate(layers):
        depths[live] += 1
        # Survivors keep their positions, but are neighbours to a window and to a recurrence.
        turns = [part[:, live] for part in inputs[index][1]["position_embeddings"]]
        mask = inputs[index][1]["attention_mask"]
        if mask is not None:
            mask = mask[..., : len(live), : len(live)]
        if index in drop_layers:
            layer.self_attn.register_forward_hook(lambda _, __, out: weights.append(out[1][0]))
        own_inputs = [own[:, live] for own in inputs[index][0][1:]]
        more = {"shared_kv_states": lent} if own_inputs else {}
        hidden = layer(hidden, *own_inputs, position_embeddings=turns, attention_mask=mask, **more)
        if index not in drop_layers:
            continue
        rows = weights[-1][:, -ANSWER - SCORING_ROWS : -ANSWER].double()
        block = torch.arange(len(live)) // BLOCK
        shares = rows @ torch.nn.functional.one_hot(block).double()
        kept = surviving_blocks(shares, block[droppable[live]].unique().tolist(), keep_mass)
        survives = ~droppable[live] | torch.isin(block, torch.tensor(kept))
        live, hidden = live[survives], hidden[:, survives]
    logits = model.lm_head(model.model.norm(hidden[0, -ANSWER - 1 :]))
    if cap := getattr(model.config, "final_logit_softcapping", None):
        logits = cap * (logits / cap).tanh()
    # Layers that borrow a cache are not counted.
    storing = len(layers) - getattr(model.config, "num_kv_shared_layers", 0)
    return depths[:PROMPT].clamp(max=storing), logits


def main() -> None:
    torch.manual_seed(1)
    # Runs of one token, so that some blocks draw far more attention than others.
    tokens = torch.randint(0, 272, (PROMPT,)).repeat_interleave(23)[: PROMPT + ANSWER]
    golden = {"prompt_tokens": PROMPT, "droppable": DROPPABLE, "tokens": tokens.tolist()}
    for name, (drop_layers, keep_mass) in CASES.items():
        model = transformers.AutoModelForCausalLM.from_pretrained(
            DATA / "models" / name, dtype=torch.float32, attn_implementation="eager"
        )
        with torch.no_grad():
            depths, logits = sparse_prefill(model, tokens, drop_layers, keep_mass)
        golden[name] = {
            "drop_layers": drop_layers,
            "keep_mass": keep_mass,
            "depth_runs": [[len(list(run)), depth] for depth, run in groupby(depths.tolist())],
            "first_logits": [round(x, 5) for x in logits[0].tolist()],
            "last_logits": [round(x, 5) for x in logits[-1].tolist()],
        }
    (DATA / "sparse.json").write_text(json.dumps(golden) + "\n")


if __name__ == "__main__":
    main()
