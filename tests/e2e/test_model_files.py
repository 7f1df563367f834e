"""Model files as people really have them."""

import functools
import json
import re
import shutil
import struct

import gguf
import numpy as np
import pytest

from gguf_files import TYPES, rewrite_gguf

PROMPT = "A prompt that is longer than the smallest of the windows, which is forty."
EXACT = ("--raw", PROMPT, "--max-tokens", 6, "--quant", "f32", "--kv", "f32")


@pytest.fixture
def logprobs(answer):
    return lambda model: answer(model, *EXACT)["logprobs"]


def read_tensors(path):
    data = path.read_bytes()
    start = 8 + struct.unpack_from("<Q", data)[0]
    header = json.loads(data[8:start])
    header.pop("__metadata__", None)
    body = data[start:]
    return {name: (entry, body[slice(*entry["data_offsets"])]) for name, entry in header.items()}


def write_tensors(path, tensors, misalignment=0):
    header, body = {}, b""
    for name, (entry, data) in tensors.items():
        header[name] = entry | {"data_offsets": [len(body), len(body) + len(data)]}
        body += data
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8 + misalignment)
    path.write_bytes(struct.pack("<Q", len(text)) + text + body)


@pytest.mark.parametrize("key", ["type", "rope_type"])
def test_older_spellings_of_rope_give_the_same_logits(logprobs, models, copy_model, key):
    rope = json.loads((models / "llama" / "config.json").read_text())["rope_parameters"]
    theta, kind = rope.pop("rope_theta"), rope.pop("rope_type")
    older = copy_model(
        "llama", rope_parameters=None, rope_theta=theta, rope_scaling=rope | {key: kind}
    )
    assert logprobs(older) == logprobs(models / "llama")


def test_a_multimodal_gemma_with_a_sparse_nested_config(logprobs, models, copy_model):
    folder = copy_model("gemma3")
    config = json.loads((folder / "config.json").read_text())
    needed = ["vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers", "head_dim"]
    needed += ["num_attention_heads", "num_key_value_heads", "query_pre_attn_scalar"]
    text = {key: config[key] for key in needed} | {
        "sliding_window": 40,
        "sliding_window_pattern": 2,
        "rope_scaling": {"rope_type": "linear", "factor": 8},
    }
    (folder / "config.json").write_text(json.dumps({"model_type": "gemma3", "text_config": text}))
    tensors = read_tensors(folder / "model.safetensors")
    tensors = {f"language_model.{name}": tensor for name, tensor in tensors.items()}
    tensors["vision_tower.ids"] = ({"dtype": "I64", "shape": [1]}, bytes(8))
    write_tensors(folder / "model.safetensors", tensors)
    assert logprobs(folder) == logprobs(models / "gemma3")


@pytest.mark.parametrize("file", ["config.json", "generation_config.json"])
def test_any_listed_token_ends_the_answer(answer, copy_model, file):
    folder = copy_model("llama")
    tokens = answer(folder, *EXACT)["tokens"]
    settings = json.loads((folder / file).read_text())
    (folder / file).write_text(json.dumps(settings | {"eos_token_id": [1, tokens[2]]}))
    stopped = answer(folder, *EXACT)
    assert stopped["tokens"] == tokens[: tokens.index(tokens[2]) + 1]
    assert stopped["finish_reason"] == "stop"


def test_a_tied_head_may_be_stored_too(logprobs, models, copy_model):
    path = copy_model("qwen3") / "model.safetensors"
    tensors = read_tensors(path)
    write_tensors(path, tensors | {"lm_head.weight": tensors["model.embed_tokens.weight"]})
    assert logprobs(path.parent) == logprobs(models / "qwen3")


def test_a_stored_head_that_differs_is_used_though_tied(logprobs, models, copy_model):
    assert logprobs(copy_model("llama", tie_word_embeddings=True)) == logprobs(models / "llama")


def test_an_index_whose_shards_are_gone_is_ignored(logprobs, models, copy_model):
    folder = copy_model("qwen3")
    shutil.copy(models / "llama-sharded" / "model.safetensors.index.json", folder)
    assert logprobs(folder) == logprobs(models / "qwen3")


def test_minus_one_means_none_in_a_generation_config(logprobs, models, copy_model):
    folder = copy_model("llama")
    (folder / "generation_config.json").write_text('{"top_k": -1, "eos_token_id": -1}')
    assert logprobs(folder) == logprobs(models / "llama")


def test_a_missing_or_misshapen_tensor_is_named(refusal, copy_model):
    untied = copy_model("qwen3", tie_word_embeddings=False)
    assert "no tensor lm_head.weight" in refusal("run", untied, "hi")
    wider = copy_model("llama", intermediate_size=128)
    assert re.search(r"gate_proj.* \[96, 64\].* \[128, 64\]", refusal("run", wider, "hi"))


def test_only_what_the_index_names_is_read(logprobs, models, copy_model):
    folder = copy_model("llama-sharded")
    first, second = sorted(folder.glob("*.safetensors"))
    tensors = {path: read_tensors(path) for path in (first, second)}
    for path, other in ((first, second), (second, first)):
        stale = {name: (entry, bytes(len(data))) for name, (entry, data) in tensors[other].items()}
        write_tensors(path, tensors[path] | stale)
    (folder / "model.safetensors").write_text("left over")
    assert logprobs(folder) == logprobs(models / "llama")


@pytest.mark.parametrize("name", ["llama-odd", "gpt2"])
def test_unaligned_data_loads(logprobs, models, copy_model, name):
    path = copy_model(name) / "model.safetensors"
    write_tensors(path, read_tensors(path), misalignment=3)
    assert logprobs(path.parent) == logprobs(models / name)


@pytest.mark.parametrize("kind", ["safetensors", "gguf"])
@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: data[:-1], "is cut short"),
        (lambda data: data[:100], "is cut short"),
        (lambda data: b"", "is cut short"),
        (
            lambda data: b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n",
            "git lfs pull",
        ),
        (lambda data: b"\n<!DOCTYPE html><html>Sign in</html>", "is an HTML page"),
        (lambda data: b"\xff" * 64 + data, "is not a"),
    ],
)
def test_a_damaged_file_says_how(refusal, models, copy_model, kind, damage, words):
    folder = copy_model("llama")
    source = models / "llama.gguf" if kind == "gguf" else folder / "model.safetensors"
    path = folder / f"model.{kind}"
    path.write_bytes(damage(source.read_bytes()))
    message = refusal("run", path if kind == "gguf" else folder, "hi")
    assert words in message and path.name in message


def test_weights_that_are_not_numbers_are_reported(refusal, copy_model):
    path = copy_model("llama") / "model.safetensors"
    tensors = read_tensors(path)
    entry, data = tensors["model.norm.weight"]
    write_tensors(path, tensors | {"model.norm.weight": (entry, b"\xff" * len(data))})
    assert "not numbers" in refusal("run", path.parent, "hi")


def test_a_gguf_with_fewer_kv_heads_has_its_twins_logits(logprobs, models):
    assert logprobs(models / "llama.gguf") == pytest.approx(logprobs(models / "llama"), abs=1e-5)


# Where a block has its f16 scales, and what keeps its values near 0.05.
SCALES = {
    "Q2_K": (80, [4e-3, 6e-3]),
    "Q3_K": (108, [1e-3]),
    "Q4_K": (0, [1e-4, 8e-4]),
    "Q6_K": (208, [2e-5]),
    "IQ4_NL": (0, [6e-4]),
    "IQ4_XS": (0, [4e-5]),
}


def mixed(down_kinds, name, values):
    """Widens the feed-forward to whole blocks, with a different type for each kind of tensor."""
    if "ffn_down" in name:
        kind = TYPES[down_kinds[int(name.split(".")[1])]]
        count, size = gguf.GGML_QUANT_SIZES[kind]
        blocks = np.random.default_rng(1).integers(0, 256, (64 * 256 // count, size), np.uint8)
        at, scales = SCALES[kind.name]
        blocks[:, at : at + 2 * len(scales)] = np.array(scales, np.float16).view(np.uint8)
        return blocks.reshape(64, -1), kind
    if "ffn_gate" in name or "ffn_up" in name:
        values = np.resize(values, (256, 64))
    kinds = {"attn_q": "Q5_0", "attn_k": "Q5_1", "attn_v": "Q4_1", "ffn_up": "Q4_0"}
    kinds["ffn_gate"] = "MXFP4"
    kind = TYPES[kinds.get(name.split(".")[-2], "Q8_0" if values.ndim == 2 else "F32")]
    return gguf.quantize(values, kind), kind


@pytest.mark.parametrize("kinds", ["Q4_K Q6_K", "Q2_K IQ4_XS", "Q3_K IQ4_NL"])
def test_a_file_of_mixed_types_computes_what_its_values_do(
    sluice, logprobs, models, tmp_path, kinds
):
    convert = functools.partial(mixed, kinds.split())
    path = rewrite_gguf(
        models / "llama.gguf", tmp_path / "a.gguf", convert, feed_forward_length=256
    )
    assert logprobs(path) == logprobs(rewrite_gguf(path, tmp_path / "f32.gguf"))
    flags = ("--file", "-", "--against", "f32", "--json")
    kl = json.loads(sluice("eval", "perplexity", path, *flags, stdin=PROMPT).stdout)["kl"]
    assert 0 < kl < 2e-3


def test_an_unsupported_type_is_named(refusal, models, tmp_path):
    def convert(name, values):
        if name == "blk.1.attn_v.weight":
            return np.zeros((32, 36), np.uint8), TYPES.NVFP4
        return values, TYPES.F32

    message = refusal("run", rewrite_gguf(models / "llama.gguf", tmp_path / "a.gguf", convert), "x")
    assert "blk.1.attn_v.weight as NVFP4" in message


def test_json_with_a_byte_order_mark_and_crlf(answer, models, copy_model):
    folder = copy_model("llama-sharded")
    for path in folder.glob("*.json"):
        text = json.dumps(json.loads(path.read_text()), indent=1)
        path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    got, expected = (answer(m, "hi", "--max-tokens", 4) for m in (folder, models / "llama"))
    assert got["logprobs"] == expected["logprobs"]


def test_a_cache_that_cannot_fit_is_refused_with_the_context_that_can(refusal, answer, copy_model):
    folder = copy_model("llama", max_position_embeddings=1 << 20)
    flags = ("hi", "--max-tokens", 1, "--memory-limit", "64MiB")
    message = refusal("run", folder, *flags, "--context", 1 << 20)
    largest = int(re.search(r"--context (\d+)", message)[1])
    assert answer(folder, *flags, "--context", largest)["tokens"]
    assert f"--context {largest}" in refusal("run", folder, *flags, "--context", largest + 1)
    assert answer(folder, *flags)["tokens"]
