"""Gemma 4's and gpt-oss's ways of writing thoughts and calls."""

import json

import jsonschema
import pytest
from tokenizers import Tokenizer

import scripted
from serving import HELLO

NESTED = {
    "type": "object",
    "properties": {
        "city": {"type": "string", "enum": ['Os"lo', "007"]},
        "a note": {"type": "string", "maxLength": 3},
        "days": {
            "type": "array",
            "items": {"type": "integer", "minimum": 1, "maximum": 9},
            "maxItems": 2,
        },
        "unit": {"const": {"kind": ["C", None]}},
    },
    "required": ["city", "a note", "unit"],
    "additionalProperties": False,
}
TOOLS = [{"type": "function", "function": {"name": "weather", "parameters": NESTED}}]
THINKING = {
    "gemma4": ["<|channel>", "thought", "\nlet", " me", " see\n", "<channel|>"],
    "harmony": ["<|channel|>", "analysis", "<|message|>", "let", " me", " see", "<|end|>"],
}
ANSWER = {
    "gemma4": ["Rain."],
    "harmony": ["<|start|>", "assistant<|channel|>final<|message|>Rain."],
}
CALL = {
    "gemma4": ["<|tool_call>", "call:weather{city:", '<|"|>', '007<|"|>}', "<tool_call|>"],
    "harmony": [
        *("<|start|>", "assistant<|channel|>commentary to=functions.weather "),
        *("<|constrain|>", 'json<|message|>{"city": "007"}'),
    ],
}
STOP = {"gemma4": "<|tool_response>", "harmony": "<|call|>"}

pytestmark = pytest.mark.parametrize("markup", THINKING)


def test_thinking_is_apart_from_the_answer(saying, markup):
    server = saying(THINKING[markup] + ANSWER[markup], calls=markup)
    message = server.chat().choices[0].message
    assert (message.reasoning_content, message.content) == ("let me see", "Rain.")
    deltas = [chunk.choices[0].delta for chunk in server.chat(stream=True)]
    assert "".join(delta.content or "" for delta in deltas) == "Rain."


def test_a_loop_of_calls_reads_its_prefix_from_the_cache(saying, markup):
    server = saying([*THINKING[markup], *CALL[markup], STOP[markup], "never"], calls=markup)
    history, last_prompt = [*HELLO], 0
    tools = [{"name": "weather", "description": "Looks outside.", "input_schema": NESTED}]
    for _ in range(3):
        with server.anthropic.messages.stream(
            model="any", messages=history, tools=tools, max_tokens=99
        ) as stream:
            reply = stream.get_final_message()
        thought, call = reply.content
        assert (thought.thinking, call.input) == ("let me see", {"city": "007"})
        assert reply.stop_reason == "tool_use"
        assert last_prompt <= reply.usage.cache_read_input_tokens
        last_prompt = reply.usage.cache_read_input_tokens + reply.usage.input_tokens
        result = {"type": "tool_result", "tool_use_id": call.id, "content": "rain"}
        history += [
            {"role": "assistant", "content": reply.content},
            {"role": "user", "content": [result]},
        ]


def test_the_command_line_shows_think_tags_and_keeps_to_a_budget(answer, tmp_path, markup):
    folder = scripted.build(tmp_path / "model", THINKING[markup] + ANSWER[markup], markup)
    assert answer(folder, "hi")["text"] == "<think>\nlet me see\n</think>\n\nRain."
    # This gpt-oss starts to think again, and is then made to answer.
    rest = {"gemma4": "Rain.", "harmony": "let me see\n\nRain."}[markup]
    text = answer(folder, "hi", "--think", 1)["text"]
    assert text.split() == f"<think> let </think> {rest}".split()
    assert "<think>" not in answer(folder, "hi", "--think", "off", "--max-tokens", 20)["text"]


def test_a_call_needs_no_thinking(saying, markup):
    script = {
        "gemma4": CALL["gemma4"],
        "harmony": [" to=functions.weather", *THINKING["harmony"][:3], '{"city": "007"}'],
    }[markup]
    reply = saying(script, calls=markup).chat(tools=TOOLS, reasoning_effort="none")
    assert reply.choices[0].message.tool_calls[0].function.arguments == '{"city":"007"}'


@pytest.fixture
def babbler(serve, copy_model, markup):
    """Random weights of the family itself, so that only a grammar makes sense."""
    folder = copy_model({"gemma4": "gemma4", "harmony": "gpt_oss-mxfp4"}[markup])
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.add_special_tokens(scripted.MARKUP_TOKENS[markup])
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "chat_template.jinja").write_text(scripted.template(markup))
    return serve(folder)


def test_even_random_weights_make_the_call_that_is_required(babbler):
    settings = {"n": 24, "seed": 0, "temperature": 2, "reasoning_effort": "none"}
    reply = babbler.chat(tools=TOOLS, tool_choice="required", parallel_tool_calls=False, **settings)
    for choice in reply.choices:
        [call] = choice.message.tool_calls
        jsonschema.validate(json.loads(call.function.arguments), NESTED)


@pytest.mark.parametrize("effort", ["none", "minimal"])
def test_even_random_weights_follow_a_schema(babbler, effort):
    shape = {"type": "json_schema", "json_schema": {"name": "answer", "schema": NESTED}}
    reply = babbler.chat(response_format=shape, n=8, seed=0, temperature=2, reasoning_effort=effort)
    for choice in reply.choices:
        jsonschema.validate(json.loads(choice.message.content), NESTED)
