"""A model's own settings are honoured, or refused by name."""

import json
import shutil

import gguf
import numpy as np
import pytest
from transformers import AutoTokenizer

from gguf_files import rewrite_gguf

PROMPT = "A prompt for a model that knows nothing."
GREEDY = ("--raw", PROMPT, "--max-tokens", 12, "--temperature", 0)
SEEDED = ("--raw", PROMPT, "--max-tokens", 12, "--temperature", 9, "--seed", 1)
CHATML = "{% for m in messages %}<|im_start|>{{ m.role }} {{ m.content }}<|im_end|>{% endfor %}"


def update(path, **changes):
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | changes))


def a_later_token(tokens):
    """One that is new at its place, and that place."""
    return next(
        (token, at) for at, token in enumerate(tokens) if at > 0 and token not in tokens[:at]
    )


@pytest.mark.parametrize(
    ("spelling", "kind"),
    [
        ("<eos>", gguf.TokenType.CONTROL),
        ("<end_of_turn>", gguf.TokenType.NORMAL),
        ("<end_of_turn>", gguf.TokenType.USER_DEFINED),
    ],
)
def test_a_gemma_gguf_stops_on_either_end_whatever_its_type(
    answer, models, tmp_path, spelling, kind
):
    source = models / "gemma3.gguf"
    free = answer(source, *SEEDED)["tokens"]
    token, at = a_later_token(free)
    fields = gguf.GGUFReader(source).fields
    tokens, kinds = (fields[f"tokenizer.ggml.{key}"].contents() for key in ("tokens", "token_type"))
    # Its old spelling moves to the end, where the merges still find it.
    tokens.append(tokens[token]), kinds.append(kinds[token])
    tokens[token], kinds[token] = spelling, int(kind)
    changed = rewrite_gguf(
        source, tmp_path / "m.gguf", **{"ggml.tokens": tokens, "ggml.token_type": kinds}
    )
    reply = answer(changed, *SEEDED)
    assert (reply["tokens"], reply["finish_reason"]) == (free[: at + 1], "stop")
    assert spelling not in reply["text"]


def test_a_chat_gguf_with_no_sampling_keys_gets_its_makers(answer, models, tmp_path):
    def tokens(model, *flags):
        return answer(model, "Hello", "--max-tokens", 24, "--seed", 3, *flags)["tokens"]

    keys = {"tokenizer.chat_template": CHATML}
    chat = rewrite_gguf(models / "qwen3.gguf", tmp_path / "chat.gguf", keys=keys)
    qwens = tokens(chat, "--temperature", 0.6, "--top-p", 0.95, "--top-k", 20)
    assert tokens(chat) == qwens != tokens(chat, "--temperature", 0)
    own = rewrite_gguf(chat, tmp_path / "own.gguf", keys={"general.sampling.temp": 0.0})
    assert tokens(own) == tokens(chat, "--temperature", 0)


def test_a_chat_folder_with_no_generation_config_gets_them_too(answer, copy_model):
    folder = copy_model("qwen3")
    asked = (folder, "Hello", "--max-tokens", 24, "--seed", 3)
    qwens = answer(*asked, "--temperature", 0.6, "--top-p", 0.95, "--top-k", 20)["tokens"]
    assert answer(*asked)["tokens"] != qwens
    (folder / "generation_config.json").unlink()
    assert answer(*asked)["tokens"] == qwens


def test_suppressed_tokens_are_never_chosen(answer, models, copy_model, tmp_path):
    folder = copy_model("qwen3")
    free = answer(folder, *GREEDY)["tokens"]
    update(folder / "generation_config.json", suppress_tokens=free)
    packed = rewrite_gguf(
        models / "qwen3.gguf", tmp_path / "m.gguf", keys={"tokenizer.ggml.suppress_tokens": free}
    )
    for model in (folder, packed):
        for flags in (GREEDY, ("--raw", PROMPT, "--max-tokens", 200, "--temperature", 2)):
            assert not set(answer(model, *flags)["tokens"]) & set(free)


def test_the_other_settings_of_a_generation_config(answer, copy_model):
    folder = copy_model("qwen3")

    def reply(**settings):
        (folder / "generation_config.json").write_text(json.dumps(settings))
        return answer(folder, *GREEDY)

    free = reply()["tokens"]
    token, at = a_later_token(free)
    assert reply(begin_suppress_tokens=[free[0]])["tokens"][0] != free[0]
    assert reply(begin_suppress_tokens=[token])["tokens"] == free
    changed = reply(bad_words_ids=[[free[at - 1], token]])["tokens"]
    assert changed[:at] == free[:at] and changed[at] != token
    assert len(reply(eos_token_id=token)["tokens"]) == at + 1
    assert len(reply(eos_token_id=token, min_new_tokens=at + 2)["tokens"]) > at + 2
    text = reply()["text"]
    assert reply(stop_strings=text[2])["text"] == text[: text.index(text[2])]


@pytest.mark.parametrize(
    "setting",
    [{"num_beams": 4}, {"no_repeat_ngram_size": 3}, {"do_sample": True, "typical_p": 0.5}],
    ids=str,
)
def test_a_way_of_generating_that_we_lack_is_refused(refusal, copy_model, setting):
    folder = copy_model("qwen3")
    update(folder / "generation_config.json", **setting)
    assert list(setting)[-1] in refusal("run", folder, "Hello")


def described(content, **flags):
    return {"content": content, "special": True, "normalized": False} | flags


@pytest.mark.parametrize(
    ("file", "changes"),
    [
        (
            "tokenizer_config.json",
            {
                "added_tokens_decoder": {
                    "901": described("<|b|>"),
                    "900": described("<|a|>", lstrip=True),
                }
            },
        ),
        (
            "tokenizer_config.json",
            {"additional_special_tokens": ["<|b|>", "<|a|>"], "pad_token": "<|pad|>"},
        ),
        ("special_tokens_map.json", {"pad_token": "<|pad|>"}),
        ("added_tokens.json", {"<|b|>": 901, "<|a|>": 900}),
    ],
)
def test_tokens_that_tokenizer_json_lacks_get_the_ids_of_transformers(
    sluice, copy_model, file, changes
):
    folder = copy_model("llama")
    text = "one <|a|> two<|b|><|pad|><|im_end|>"
    before = json.loads(sluice("tokenize", folder, text, "--json").stdout)["tokens"]
    update(folder / file, **changes)
    expected = AutoTokenizer.from_pretrained(folder).encode(text)
    assert (
        json.loads(sluice("tokenize", folder, text, "--json").stdout)["tokens"]
        == expected
        != before
    )


def test_a_pad_token_of_ordinary_text_stays_text(answer, models, copy_model):
    folder = copy_model("llama")
    update(folder / "tokenizer_config.json", pad_token="!")
    asked = ("Stop!", "--max-tokens", 2)
    assert answer(folder, *asked)["logprobs"] == answer(models / "llama", *asked)["logprobs"]


@pytest.mark.parametrize(
    "extra",
    [
        {"tensors": {"blk.0.ffn_down.scale": np.full(1, 2, np.float32)}},
        {"tensors": {"output.bias": np.ones(272, np.float32)}},
        {"tensors": {"blk.40.attn_norm.weight": np.ones(32, np.float32)}},
        {"keys": {"qwen3.attention.causal": False}},
        {"keys": {"qwen3.pooling_type": 3}},
        {"keys": {"qwen3.residual_scale": 0.5}},
        {"keys": {"qwen3.attention.rope_pattern": [True, False]}},
    ],
    ids=lambda extra: next(iter(*extra.values())),
)
def test_what_a_gguf_has_and_we_do_not_read_is_refused(refusal, models, tmp_path, extra):
    changed = rewrite_gguf(models / "qwen3.gguf", tmp_path / "m.gguf", **extra)
    assert next(iter(*extra.values())) in refusal("run", changed, *GREEDY)


def test_harmless_keys_and_tensors_change_nothing(answer, models, tmp_path):
    keys = {
        "attention.causal": True,
        "vocab_size": 272,
        "rope.scaling.finetuned": True,
        "rope.scaling.yarn_attn_factor": 0.5,
        "vision.block_count": 2,
    }
    plain = rewrite_gguf(models / "qwen2.gguf", tmp_path / "plain.gguf")
    changed = rewrite_gguf(
        plain,
        tmp_path / "m.gguf",
        keys={f"qwen2.{key}": value for key, value in keys.items()},
        tensors={"v.patch_embd.bias": np.ones(4, np.float32)},
    )
    assert answer(changed, *GREEDY)["logprobs"] == answer(plain, *GREEDY)["logprobs"]


def test_an_adapter_is_not_passed_over(refusal, copy_model):
    folder = copy_model("llama")
    update(folder / "adapter_config.json", peft_type="LORA")
    assert "adapter_config.json" in refusal("run", folder, "Hello")


@pytest.mark.parametrize(
    ("file", "key", "value"),
    [
        ("config_sentence_transformers.json", "default_prompt_name", "query"),
        ("1_Pooling/config.json", "pooling_mode_max_tokens", True),
    ],
)
def test_an_embedders_setting_that_we_lack_is_refused(
    refusal, encoders, tmp_path, file, key, value
):
    folder = shutil.copytree(encoders[1], tmp_path / "embedder")
    (folder / "1_Pooling").mkdir()
    (folder / "modules.json").write_text('[{"type": "sentence_transformers.models.Pooling"}]')
    update(folder / file, **{key: value})
    flags = ("--memory", "hybrid", "--embedder", folder, "--out", tmp_path / "x.index")
    assert key in refusal("index", __file__, *flags)
