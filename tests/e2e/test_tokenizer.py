"""`sluice tokenize` gives the ids that `tokenizers` gives."""

import json
import random
import sysconfig
import unicodedata
from pathlib import Path
from pydoc_data.topics import topics

import pytest
from tokenizers import Tokenizer

SMALL = Path(__file__).parents[1] / "data" / "tokenizers"
SMALL_NAMES = sorted(path.parent.name for path in SMALL.glob("*/tokenizer.json"))
HUB_NAMES = ["HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"]
PART_LENGTH = 350_000

SCRIPTS = [
    (0x0001, 0x007F),  # ASCII with its control characters
    (0x0080, 0x024F),  # Latin
    (0x0300, 0x036F),  # combining marks
    (0x0370, 0x04FF),  # Greek and Cyrillic
    (0x0590, 0x06FF),  # Hebrew and Arabic
    (0x0900, 0x0DFF),  # Indic scripts
    (0x0E00, 0x0FFF),  # Thai, Lao and Tibetan
    (0x1100, 0x11FF),  # Hangul letters, which NFC joins
    (0x1800, 0x18AF),  # Mongolian, with a separator that was once a space
    (0x1E00, 0x27BF),  # accented letters, spaces, numbers and symbols
    (0x3000, 0x30FF),  # kana
    (0x4E00, 0x9FFF),  # Han
    (0xAC00, 0xD7A3),  # Hangul syllables
    (0xF900, 0xFFEF),  # compatibility forms
    (0x1D400, 0x1D7FF),  # mathematical letters
]
EMOJI = [*map(chr, range(0x1F600, 0x1F650)), "👩‍👩‍👧", "🇯🇵", "👍🏽", "❤️", "1️⃣"]
GAPS = ["", " ", " ", "  ", "\n", "\n\n", " \n ", "\t", "\r", ", ", "'s ", "'LL", "12345"]
TAGS = ["<s>", "<|im_end|>", "<|endoftext|>", "<think>", "<left>", "<right>", "<both>", "word"]


def many_scripts():
    # Libraries follow different versions of Unicode, so use characters that all of them know.
    def is_old(character):
        return unicodedata.ucd_3_2_0.category(character) != "Cn"

    alphabets = [list(filter(is_old, map(chr, range(low, high + 1)))) for low, high in SCRIPTS]
    alphabets += [EMOJI, TAGS]
    generator = random.Random(1)
    words = (
        "".join(generator.choices(generator.choice(alphabets), k=generator.randint(1, 8)))
        + generator.choice(GAPS)
        for _ in range(PART_LENGTH // 8)
    )
    return "".join(words)


@pytest.fixture(scope="module")
def mixed_text():
    prose = "".join(topics[name] for name in sorted(topics))
    sources = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    code = "".join(path.read_text(encoding="utf-8") for path in sources)
    text = prose[:PART_LENGTH] + code[:PART_LENGTH] + many_scripts()
    assert len(text.encode()) > 1 << 20
    return text


@pytest.fixture(
    params=[pytest.param(name, marks=pytest.mark.real_model) for name in HUB_NAMES] + SMALL_NAMES
)
def check_ids(request, sluice, hub_model, tmp_path):
    folder = hub_model(request.param) if request.param in HUB_NAMES else SMALL / request.param
    reference = Tokenizer.from_file(str(folder / "tokenizer.json"))

    def check(text):
        document = tmp_path / "document.txt"
        document.write_bytes(text.encode())
        result = sluice("tokenize", str(folder), "--file", str(document), "--json")
        ids = json.loads(result.stdout)["tokens"]
        expected = reference.encode(text.replace("\r\n", "\n")).ids
        # pytest would take minutes to show how two lists of this length differ.
        for start in range(0, max(len(ids), len(expected)), 32):
            wanted = expected[start : start + 32]
            assert ids[start : start + 32] == wanted, f"in {reference.decode(wanted)!r}"

    return check


def test_mixed_text(check_ids, mixed_text):
    check_ids(mixed_text)


@pytest.mark.parametrize("character", ["a", " ", "\n", "語"], ids=ascii)
def test_long_run(check_ids, character):
    check_ids(character * 200_000)
