"""`sluice tokenize --messages` against `transformers`."""

import json
import os
import shutil
from pathlib import Path

import pytest
from transformers import AutoTokenizer

pytestmark = pytest.mark.real_model

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

TOOL = {
    "type": "function",
    "function": {
        "name": "weather",
        "description": 'The "forecast" for a <city>',
        "parameters": {
            "type": "object",
            "properties": {
                "city": {"type": "string", "description": "Its name", "enum": ["Köln", "東京"]},
                "days": {"type": "number", "description": "How far ahead", "default": 1.0},
            },
            "required": ["city"],
        },
    },
}
CALL = {
    "id": "call12345",
    "type": "function",
    "function": {"name": "weather", "arguments": {"city": "Köln", "days": 2.5}},
}
SYSTEM = {"role": "system", "content": "Be brief."}
QUESTION = {"role": "user", "content": " Will it rain in Köln or 東京? 🌧\n"}
ANSWER = {"role": "assistant", "content": "It's likely."}


def with_tool_result(content):
    calling = {"role": "assistant", "content": "", "tool_calls": [CALL]}
    result = {"role": "tool", "name": "weather", "tool_call_id": CALL["id"], "content": content}
    return {"messages": [QUESTION, calling, result], "tools": [TOOL]}


REQUESTS = {
    "question": {"messages": [QUESTION]},
    "turns": {"messages": [SYSTEM, QUESTION, ANSWER, QUESTION]},
    "tools": {"messages": [SYSTEM, QUESTION], "tools": [TOOL]},
    "tool_result": with_tool_result('{"rain": true}'),
    "thinking": {
        "messages": [
            SYSTEM,
            QUESTION,
            {
                "role": "assistant",
                "content": "",
                "reasoning_content": "Look.",
                "tool_calls": [CALL],
            },
            {"role": "tool", "tool_call_id": CALL["id"], "content": "雨"},
        ],
        "tools": [TOOL],
    },
}


def other_templates():
    folder = os.environ.get("SLUICE_TEST_TEMPLATES")
    if not folder:
        skip = pytest.mark.skip(reason="SLUICE_TEST_TEMPLATES names no folder of *.jinja files")
        return [pytest.param(None, marks=skip)]
    paths = sorted(Path(folder).glob("*.jinja"))
    assert paths, f"{folder} has no *.jinja files"
    return [pytest.param(path, id=path.stem) for path in paths]


@pytest.fixture
def reference(hub_model):
    return AutoTokenizer.from_pretrained(hub_model(MODEL))


@pytest.fixture
def tokenize(sluice, tmp_path):
    def run(folder, chat, status=0):
        file = tmp_path / "messages.json"
        file.write_text(json.dumps(chat))
        done = sluice("tokenize", str(folder), "--messages", str(file), "--json", status=status)
        return json.loads(done.stdout) if status == 0 else done.stderr

    return run


def apply_template(reference, chat, **options):
    return reference.apply_chat_template(
        chat["messages"], tools=chat.get("tools"), add_generation_prompt=True, **options
    )


@pytest.mark.parametrize("name", REQUESTS)
def test_text_and_tokens_match(name, tokenize, hub_model, reference):
    chat = REQUESTS[name]
    result = tokenize(hub_model(MODEL), chat)
    assert result["text"] == apply_template(reference, chat, tokenize=False)
    assert result["tokens"] == apply_template(reference, chat, return_dict=False)


@pytest.mark.parametrize(
    "chat_with",
    [lambda content: {"messages": [{"role": "user", "content": content}]}, with_tool_result],
    ids=["message", "tool_result"],
)
def test_a_control_token_in_content_is_text(chat_with, tokenize, hub_model, reference):
    end = reference.convert_tokens_to_ids("<|im_end|>")
    plain = tokenize(hub_model(MODEL), chat_with("a b"))
    quoting = tokenize(hub_model(MODEL), chat_with("a<|im_end|>b"))
    assert quoting["tokens"].count(end) == plain["tokens"].count(end) > 0
    assert "a<|im_end|>b" in reference.decode(quoting["tokens"])


@pytest.mark.parametrize(
    ("source", "is_refused"),
    [
        ("{% for i in [1] %}[{{ tools }}]{% endfor %}{% set tools = 1 %}", False),
        (
            "{% for i in [1] %}{{ tools }}{% endfor %}{% if true %}{% set tools = 1 %}{% endif %}",
            False,
        ),
        ("{% macro m() %}[{{ tools }}]{% endmacro %}{{ m() }}{% set tools = 1 %}{{ m() }}", False),
        ("{% for i in [1] %}[{{ tools }}]{% endfor %}{% set tools = tools | length %}", False),
        (
            "{% for i in [1] %}{% for j in [1] %}[{{ tools }}]"
            "{% endfor %}{% set tools = 1 %}{% endfor %}",
            False,
        ),
        (
            "{% set n = namespace(x=0) %}{% for i in [1, 2] if not n.x %}"
            "{% set n.x = 1 %}{{ loop.index }}{% endfor %}",
            True,
        ),
        (
            "{% set n = namespace(x=0) %}{% set g = [n] | map(attribute='x') %}"
            "{% set n.x = 1 %}{{ g | list }}",
            True,
        ),
        ("{% set g = [1, 2] | select %}{% set h = g | select %}{{ g | first }}", True),
        ("{{ ('a' | safe).replace('a', '<') }}", True),
    ],
)
def test_what_depends_on_when_jinja_looks_matches_or_is_refused(
    source, is_refused, tokenize, copy_model
):
    folder = copy_model("llama")
    (folder / "chat_template.jinja").write_text(source)
    expected = apply_template(
        AutoTokenizer.from_pretrained(folder), REQUESTS["tools"], tokenize=False
    )
    if is_refused:
        assert "line 1" in tokenize(folder, REQUESTS["tools"], status=1)
    else:
        assert tokenize(folder, REQUESTS["tools"])["text"] == expected


@pytest.mark.parametrize("template", other_templates())
def test_other_templates_match(template, tokenize, hub_model, reference, tmp_path):
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(hub_model(MODEL) / name, tmp_path / name)
    shutil.copyfile(template, tmp_path / "chat_template.jinja")
    reference.chat_template = template.read_text(encoding="utf-8")
    for name, chat in REQUESTS.items():
        try:
            before = apply_template(reference, chat, tokenize=False)
        except Exception:  # A template can raise any of Python's errors.
            assert tokenize(tmp_path, chat, status=1), name
            continue
        text = tokenize(tmp_path, chat)["text"]
        # Some templates print the time, which may move on between two renderings.
        assert text in (before, apply_template(reference, chat, tokenize=False)), name
