"""Writes tests/data/real_models.json: what `transformers` computes at f32 with real weights."""

import json
from pathlib import Path
from typing import Any

import torch
import transformers

ROOT = Path(__file__).resolve().parents[2]
# Each model reads so many characters of the licence.
MODELS = {"HuggingFaceTB/SmolLM2-135M-Instruct": 9000, "openai-community/gpt2": 2000}
QUESTION = "Why is the sky blue?"
WINDOW = 128


def continuation(model: Any, prompt: list[int]) -> dict[str, Any]:
    result = model.generate(
        torch.tensor([prompt]),
        do_sample=False,
        max_new_tokens=24,
        output_logits=True,
        return_dict_in_generate=True,
    )
    tokens = result.sequences[0, len(prompt) :].tolist()
    rows = torch.cat(result.logits).log_softmax(-1)
    logprobs = [round(row[token].item(), 6) for row, token in zip(rows, tokens, strict=True)]
    return {"prompt_tokens": len(prompt), "tokens": tokens, "logprobs": logprobs}


def perplexity(model: Any, tokens: list[int]) -> float:
    """Of the second half of each whole window."""
    windows = torch.tensor(tokens[: len(tokens) // WINDOW * WINDOW]).reshape(-1, WINDOW)
    labels = windows.clone()
    labels[:, : WINDOW // 2 + 1] = -100
    with torch.no_grad():
        return float(model(windows, labels=labels).loss.exp())


def main() -> None:
    golden = {}
    for name, characters in MODELS.items():
        # AutoTokenizer would rebuild SmolLM2's pre-tokenizer without its rule for digits.
        tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(name)
        model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        text = (ROOT / "LICENSE").read_text()
        golden[name] = {
            "characters": characters,
            "raw": continuation(model, tokenizer.encode(text[:characters])),
            "perplexity": perplexity(model, tokenizer.encode(text[:2000])),
        }
        if tokenizer.chat_template:
            messages = [{"role": "user", "content": QUESTION}]
            prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True)
            golden[name]["chat"] = continuation(model, prompt["input_ids"])
    (ROOT / "tests" / "data" / "real_models.json").write_text(json.dumps(golden) + "\n")


if __name__ == "__main__":
    main()
