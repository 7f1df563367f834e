import json

import jsonschema
import openai
import pytest

from serving import HELLO

WEATHER = {
    "type": "object",
    "properties": {
        "city": {"type": "string", "enum": ["Oslo", "007"]},
        "days": {"type": "integer", "minimum": 1, "maximum": 9},
    },
    "required": ["city"],
    "additionalProperties": False,
}


def tool(name, parameters, **more):
    return {"type": "function", "function": {"name": name, "parameters": parameters, **more}}


TOOLS = [tool("weather", WEATHER), tool("clock", {"type": "object", "properties": {}})]
SCRIPTS = {
    "tagged": "Let me look.\n<tool_call>\n"
    '{"name": "weather", "arguments": {"city": "007", "days": 2}}\n'
    '</tool_call>\n<tool_call>\n{"name": "clock", "arguments": {}}\n</tool_call>',
    "function": "Let me look.\n<tool_call>\n<function=weather>\n"
    "<parameter=city>\n007\n</parameter>\n"
    "<parameter=days>\n2\n</parameter>\n</function>\n</tool_call>\n"
    "<tool_call>\n<function=clock>\n</function>\n</tool_call>",
    "bare": '{"name": "weather", "parameters": {"city": "007", "days": 2}}; '
    '{"name": "clock", "parameters": {}}',
}
EXPECTED = [("weather", {"city": "007", "days": 2}), ("clock", {})]
formats = pytest.mark.parametrize("calls", SCRIPTS)


def read(calls):
    return [(call.function.name, json.loads(call.function.arguments)) for call in calls]


@formats
def test_two_calls_and_their_way_back(saying, calls):
    server = saying(SCRIPTS[calls], calls=calls)
    choice = server.chat(tools=TOOLS).choices[0]
    assert (read(choice.message.tool_calls), choice.finish_reason) == (EXPECTED, "tool_calls")
    assert choice.message.content == (None if calls == "bare" else "Let me look.")
    results = [
        {"role": "tool", "tool_call_id": call.id, "content": "fine"}
        for call in choice.message.tool_calls
    ]
    for message in (choice.message, choice.message.model_dump()):
        again = server.chat([*HELLO, message, *results], tools=TOOLS)
        assert read(again.choices[0].message.tool_calls) == EXPECTED


@formats
def test_two_streamed_calls(saying, calls):
    server = saying(SCRIPTS[calls], calls=calls)
    parts = [chunk.choices[0] for chunk in server.chat(tools=TOOLS, stream=True)]
    sent = [call for part in parts for call in part.delta.tool_calls or []]
    assert (read(sent), [call.index for call in sent]) == (EXPECTED, [0, 1])
    assert len({call.id for call in sent}) == 2
    assert [part.delta.role for part in parts if part.delta.role] == ["assistant"]
    assert [part.finish_reason for part in parts if part.finish_reason] == ["tool_calls"]
    with server.client.chat.completions.stream(model="any", messages=HELLO, tools=TOOLS) as stream:
        assert read(stream.get_final_completion().choices[0].message.tool_calls) == EXPECTED


@formats
def test_a_call_cut_off_is_no_call(saying, calls):
    choice = saying(SCRIPTS[calls], calls=calls).chat(tools=TOOLS, max_tokens=8).choices[0]
    assert (choice.finish_reason, choice.message.tool_calls) == ("length", None)


@formats
def test_choosing_none_or_one(saying, calls):
    server = saying(SCRIPTS[calls], calls=calls)
    plain = server.chat(tools=TOOLS, tool_choice="none").choices[0]
    assert (plain.message.content, plain.message.tool_calls) == (SCRIPTS[calls], None)
    single = server.chat(tools=TOOLS, parallel_tool_calls=False, max_tokens=200).choices[0]
    assert read(single.message.tool_calls) == EXPECTED[:1]


@formats
def test_even_random_weights_make_the_call_that_is_required(babbling, calls):
    server = babbling(calls)
    schemas = {one["function"]["name"]: one["function"]["parameters"] for one in TOOLS}
    named = {"type": "function", "function": {"name": "weather"}}
    for choice, names in ((named, {"weather"}), ("required", set(schemas))):
        reply = server.chat(
            tools=TOOLS,
            tool_choice=choice,
            parallel_tool_calls=False,
            n=24,
            seed=0,
            temperature=2,
            reasoning_effort="none",
        )
        made = [call for one in reply.choices for call in read(one.message.tool_calls)]
        assert ({name for name, _ in made}, len(made)) == (names, 24)
        for name, arguments in made:
            jsonschema.validate(arguments, schemas[name])


@pytest.mark.parametrize(
    "parameters",
    [{"properties": {"a": {"multipleOf": 3}}}, {"$ref": "#/none"}, {"type": 5}, "words"],
)
def test_only_a_strict_tools_schema_is_refused(babbling, parameters):
    server = babbling()
    for choice in ("auto", "required"):
        assert server.chat(tools=[tool("f", parameters)], tool_choice=choice, max_tokens=3).choices
    with pytest.raises(openai.BadRequestError, match="strict"):
        server.chat(tools=[tool("f", parameters, strict=True)])


def test_history_may_hold_broken_arguments(babbling):
    server = babbling("function")
    for arguments in ("", '{"a": ', "[1]"):
        call = {"id": "1", "type": "function", "function": {"name": "f", "arguments": arguments}}
        assert server.chat(
            [*HELLO, {"role": "assistant", "tool_calls": [call]}], max_tokens=1
        ).choices


def test_a_free_model_is_never_pushed_into_a_call(saying):
    script = "Use `<tool_call>` tags."
    message = saying(script).chat(tools=TOOLS).choices[0].message
    assert (message.content, message.tool_calls) == (script, None)


@pytest.mark.parametrize("strict", [False, True])
def test_tagged_strings_keep_their_quotes(saying, strict):
    text = {"anyOf": [{"type": "string", "minLength": 1}, {"type": "null"}]}
    tools = [tool("edit", {"type": "object", "properties": {"a": text, "b": text}}, strict=strict)]
    script = '<tool_call>\n<function=edit>\n<parameter=a>\n"use strict"\n</parameter>\n'
    script += "<parameter=b>\nx\\n\n<y>\n</parameter>\n</function>\n</tool_call>"
    message = saying(script, calls="function").chat(tools=tools).choices[0].message
    assert read(message.tool_calls) == [("edit", {"a": '"use strict"', "b": "x\\n\n<y>"})]
