"""Writes tests/data/tokenizers: a small tokenizer of each shape, and what the references give.

Needs tokenizers, sentencepiece and gguf. Each folder gets tokenizer.json, expected.json and, where
GGUF can describe the tokenizer, twin.gguf.
"""

import codecs
import inspect
import io
import json
import random
import shutil
import textwrap
from pathlib import Path
from typing import Any

import gguf
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, processors, trainers
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

OUTPUT = Path(__file__).parents[1] / "data" / "tokenizers"
VOCABULARY_SIZE = 640
RUN_LENGTH = 200_000
RUN_CHARACTERS = "aA \n語7"
CONTROLS = ["<s>", "</s>", "<|im_end|>"]

CONTRACTIONS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|"
SPACES = r"|\s*[\r\n]+|\s+(?!\S)|\s+"
LEAD = r"[^\r\n\p{L}\p{N}]?"
UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
LLAMA3 = CONTRACTIONS + LEAD + r"\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*" + SPACES
QWEN2 = CONTRACTIONS + LEAD + r"\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*" + SPACES
QWEN35 = CONTRACTIONS + LEAD + r"[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*" + SPACES
TEKKEN = (
    f"{LEAD}{UPPER}*{LOWER}+|{LEAD}{UPPER}+{LOWER}*" + r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*" + SPACES
)
ENDING = f"{CONTRACTIONS[:-1]}?"
O200K = (
    f"{LEAD}{UPPER}*{LOWER}+{ENDING}|{LEAD}{UPPER}+{LOWER}*{ENDING}"
    + r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*"
    + SPACES
)

TRAINED_TEXTS = [
    "Hello world, it's the text. WE'LL see camelCase and HTTPServer!",
    "def wrap(self):\n    if x:\n        return 1234567 + 3.14\n\n\n\tpass;\n// end\r\n",
    "aaaaaaa AAAAA 語語語 77777        x",
    "日本語のテキスト, Привет, नमस्ते दुनिया, café ½²",
    "one \u180e\u180e two \u0085\u0085three \u00a0 four",
]
TEXTS = [
    *TRAINED_TEXTS,
    "",
    " ",
    "  two before, two after  ",
    "\n",
    "cafe\u0301 A\u030a \u212b \u1112\u1161\u11ab \uac00\u11a7 q\u0323\u0307 q\u0307\u0323",
    "👩‍👩‍👧 🇯🇵 \U0010ffff \x00 \x1c\x7f \u2028\u3000x 'ſ",
    "<s>",
    "<s>the text</s> the text <|im_end|>\n<|im_end|<|im_end|><s",
    "a<think>b</think> <think>",
    "a \u3000<left> b <right> \n c <both>  <both> <right>\t\tend",
    "word words sword _word é word. word\u0301 two words cafe\u0301s <extra12><extra1> <extra",
]
PLAIN_TEXTS = [text for text in TEXTS if "<" not in text]


def corpus() -> list[str]:
    return inspect.getsource(textwrap).splitlines(keepends=True) + TRAINED_TEXTS * 40


def bos_template(tokenizer: Tokenizer, template: str = "<s> $A") -> processors.PostProcessor:
    special = [(token, tokenizer.token_to_id(token)) for token in ("<s>", "</s>")]
    return processors.TemplateProcessing(single=template, special_tokens=special)


def byte_level(splitter: pre.PreTokenizer, *, nfc: bool = False, bos: bool = False) -> Tokenizer:
    """Trains across word borders, so that a wrong pre-tokenizer shows in the ids."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre.ByteLevel(add_prefix_space=False, use_regex=False)
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY_SIZE,
        initial_alphabet=pre.ByteLevel.alphabet(),
        max_token_length=7,
        show_progress=False,
    )
    tokenizer.train_from_iterator(corpus(), trainer)
    tokenizer.pre_tokenizer = splitter
    tokenizer.decoder = decoders.ByteLevel()
    if nfc:
        tokenizer.normalizer = norm.NFC()
    tokenizer.add_special_tokens(CONTROLS)
    tokenizer.add_tokens([AddedToken(tag, normalized=False) for tag in ("<think>", "</think>")])
    if bos:
        steps = [processors.ByteLevel(), bos_template(tokenizer)]
        tokenizer.post_processor = processors.Sequence(steps)
    return tokenizer


def split_by(*steps: pre.PreTokenizer) -> pre.PreTokenizer:
    return pre.Sequence([*steps, pre.ByteLevel(add_prefix_space=False, use_regex=False)])


def words(pattern: str) -> pre.PreTokenizer:
    return split_by(pre.Split(Regex(pattern), "isolated"))


def ignoring_merges(tokenizer: Tokenizer) -> Tokenizer:
    """Drops the last merges, which leaves tokens that only a whole word can reach."""
    description = json.loads(tokenizer.to_str())
    description["model"]["ignore_merges"] = True
    del description["model"]["merges"][-250:]
    return Tokenizer.from_str(json.dumps(description))


def with_added_token_options() -> Tokenizer:
    tokenizer = byte_level(pre.ByteLevel(add_prefix_space=True), nfc=True)
    tokenizer.add_special_tokens([AddedToken("<norm>", normalized=True, special=True)])
    tokenizer.add_tokens(
        [
            AddedToken("<left>", lstrip=True, normalized=False),
            AddedToken("<right>", rstrip=True, normalized=False),
            AddedToken("<both>", lstrip=True, rstrip=True),
            AddedToken("word", single_word=True),
            AddedToken("\t\t", normalized=False),
            AddedToken("\u212b", normalized=True),
            *(f"<extra{number}>" for number in range(20)),
            "<extra",
        ]
    )
    tokenizer.post_processor = bos_template(tokenizer, "<s> $A </s>")
    return tokenizer


def train_sentencepiece(*, prefix: bool, symbols: list[str]) -> SentencePieceProcessor:
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(corpus()),
        model_writer=model,
        model_type="bpe",
        vocab_size=VOCABULARY_SIZE,
        byte_fallback=True,
        split_digits=True,
        add_dummy_prefix=prefix,
        remove_extra_whitespaces=False,
        allow_whitespace_only_pieces=True,
        normalization_rule_name="identity",
        control_symbols=["<|im_end|>"],
        user_defined_symbols=symbols,
        num_threads=1,
        minloglevel=2,
    )
    return SentencePieceProcessor(model_proto=model.getvalue())


def byte_fallback(
    model: SentencePieceProcessor, *, strip: bool, bytes_too: bool = True
) -> Tokenizer:
    pieces = [model.id_to_piece(id) for id in range(len(model))]
    ids = {piece: id for id, piece in enumerate(pieces)}
    halves = [(piece[:cut], piece[cut:]) for piece in pieces for cut in range(1, len(piece))]
    merges = [(left, right) for left, right in halves if left in ids and right in ids]
    tokenizer = Tokenizer(
        models.BPE(ids, merges, unk_token="<unk>", fuse_unk=True, byte_fallback=bytes_too)
    )
    tokenizer.add_special_tokens(["<unk>", *CONTROLS])
    tokenizer.post_processor = bos_template(tokenizer)
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    tokenizer.decoder = decoders.Sequence(steps + [decoders.Strip(" ", 1, 0)] * strip)
    return tokenizer


def start_twin(name: str, kind: str, tokens: list[str], types: list[int]) -> gguf.GGUFWriter:
    writer = gguf.GGUFWriter(OUTPUT / name / "twin.gguf", "llama")
    writer.add_tokenizer_model(kind)
    writer.add_token_list([*tokens, "[PAD]"])
    writer.add_token_types([*types, gguf.TokenType.UNUSED])
    writer.add_bos_token_id(tokens.index("<s>"))
    return writer


def close_twin(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()


def tokens_and_types(tokenizer: Tokenizer) -> tuple[list[str], list[int]]:
    tokens = [tokenizer.id_to_token(id) for id in range(tokenizer.get_vocab_size())]
    types: list[int] = [gguf.TokenType.NORMAL] * len(tokens)
    for id, added in tokenizer.get_added_tokens_decoder().items():
        types[id] = gguf.TokenType.CONTROL if added.special else gguf.TokenType.USER_DEFINED
    return tokens, types


def save_byte_level(name: str, tokenizer: Tokenizer, pre_name: str) -> None:
    save(name, tokenizer)
    writer = start_twin(name, "gpt2", *tokens_and_types(tokenizer))
    writer.add_tokenizer_pre(pre_name)
    close_with_merges(writer, tokenizer)


def save_gemma4(tokenizer: Tokenizer) -> None:
    save("gemma4", tokenizer)
    tokens, types = tokens_and_types(tokenizer)
    # As converters do for the control tokens that must print.
    types[tokens.index("<|im_end|>")] = gguf.TokenType.USER_DEFINED
    close_with_merges(start_twin("gemma4", "gemma4", tokens, types), tokenizer)


def close_with_merges(writer: gguf.GGUFWriter, tokenizer: Tokenizer) -> None:
    merges = json.loads(tokenizer.to_str())["model"]["merges"]
    writer.add_token_merges([" ".join(merge) for merge in merges])
    close_twin(writer)


def save_sentencepiece(name: str, tokenizer: Tokenizer, model: SentencePieceProcessor) -> None:
    for text in PLAIN_TEXTS + [character * RUN_LENGTH for character in RUN_CHARACTERS]:
        assert model.encode(text, add_bos=True) == tokenizer.encode(text).ids, (name, text[:80])
    save(name, tokenizer)
    tokens, types = tokens_and_types(tokenizer)
    types = [gguf.TokenType.BYTE if model.is_byte(id) else kind for id, kind in enumerate(types)]
    types[model.unk_id()] = gguf.TokenType.UNKNOWN
    writer = start_twin(name, "llama", tokens, types)
    writer.add_token_scores([*map(model.get_score, range(len(model))), -1000.0])
    writer.add_add_space_prefix(model.id_to_piece(model.encode("a")[0]).startswith("▁"))
    writer.add_add_bos_token(True)
    close_twin(writer)


def digest(ids: list[int]) -> int:
    value = 0
    for id in ids:
        value = (value * 31 + id + 1) % 2**32
    return value


def write_json(path: Path, value: Any) -> None:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    path.write_text(text + "\n", encoding="utf-8")


def save(name: str, tokenizer: Tokenizer) -> None:
    folder = OUTPUT / name
    folder.mkdir()
    description = json.loads(tokenizer.to_str())
    if name in ("gpt2", "llama2"):  # as their files have them
        description["model"]["merges"] = [" ".join(pair) for pair in description["model"]["merges"]]
    write_json(folder / "tokenizer.json", description)

    reference = Tokenizer.from_file(str(folder / "tokenizer.json"))
    cases = []
    for text in TEXTS:
        ids = reference.encode(text).ids
        cases.append({"text": text, "ids": ids, "decoded": reference.decode(ids)})
    runs = {c: digest(reference.encode(c * RUN_LENGTH).ids) for c in RUN_CHARACTERS}
    write_json(folder / "expected.json", {"cases": cases, "run_length": RUN_LENGTH, "runs": runs})


def save_invalid_bytes() -> None:
    generator = random.Random(1)
    edges = bytes.fromhex("41 80 8f 90 9f a0 bf c0 c2 e0 e2 ed f0 f4 f5 ff")
    samples = [generator.choices(edges, k=6) for _ in range(300)]
    cases = [[sample, codecs.decode(bytes(sample), errors="replace")] for sample in samples]
    write_json(OUTPUT / "invalid_bytes.json", cases)


def main() -> None:
    shutil.rmtree(OUTPUT, ignore_errors=True)
    OUTPUT.mkdir(parents=True)
    save_invalid_bytes()

    gpt2 = pre.ByteLevel(add_prefix_space=False)
    smollm = pre.Sequence([pre.Digits(individual_digits=True), gpt2])
    save_byte_level("gpt2", byte_level(gpt2), "gpt-2")
    save_byte_level("smollm2", byte_level(smollm), "smollm")
    save_byte_level("llama3", ignoring_merges(byte_level(words(LLAMA3), bos=True)), "llama-bpe")
    save_byte_level("qwen2", byte_level(words(QWEN2), nfc=True), "qwen2")
    save_byte_level("qwen35", byte_level(words(QWEN35), nfc=True), "qwen35")
    save_byte_level("tekken", ignoring_merges(byte_level(words(TEKKEN), bos=True)), "tekken")
    save_byte_level("gpt_oss", ignoring_merges(byte_level(words(O200K))), "gpt-4o")
    save("added_tokens", with_added_token_options())
    every_behavior = split_by(
        pre.Split(",", "removed"),
        pre.Digits(individual_digits=False),
        pre.Split(" ", "merged_with_previous"),
        pre.Split(Regex("[et]"), "merged_with_next"),
        pre.Split(Regex(r"(?:[^A]|AA)+"), "removed", invert=True),
    )
    save("splits", byte_level(every_behavior))

    model = train_sentencepiece(prefix=True, symbols=[])
    llama2 = byte_fallback(model, strip=True)
    llama2.normalizer = norm.Sequence([norm.Prepend("▁"), norm.Replace(" ", "▁")])
    save_sentencepiece("llama2", llama2, model)
    for scheme in ("first", "never"):
        mistral = byte_fallback(model, strip=scheme != "never")
        mistral.pre_tokenizer = pre.Metaspace(prepend_scheme=scheme, split=False)
        save(f"metaspace_{scheme}", mistral)
    without_bytes = byte_fallback(model, strip=True, bytes_too=False)
    without_bytes.pre_tokenizer = pre.Metaspace(prepend_scheme="always", split=True)
    save("metaspace_always", without_bytes)

    symbols = ["\n", "\n\n", "\n\n\n", "<think>"]
    model = train_sentencepiece(prefix=False, symbols=symbols)
    gemma3 = byte_fallback(model, strip=False)
    gemma3.add_tokens([AddedToken(symbol, normalized=False) for symbol in symbols])
    gemma3.normalizer = norm.Replace(" ", "▁")
    gemma3.pre_tokenizer = pre.Split(" ", "merged_with_previous")
    save_sentencepiece("gemma3", gemma3, model)
    save_gemma4(gemma3)


if __name__ == "__main__":
    main()
