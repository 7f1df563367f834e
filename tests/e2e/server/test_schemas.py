"""Random weights try every way out of a grammar, and `jsonschema` judges what they write."""

import json
from typing import Literal

import jsonschema
import openai
import pydantic
import pytest

from serving import HELLO

SHORT = {"type": "string", "maxLength": 4}
SMALL = {"type": "integer", "minimum": -20, "exclusiveMaximum": 135}


def record(**properties):
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def tagged(tag):
    return {"type": "object", "properties": {"kind": {"const": tag}, "v": SMALL}}


ENFORCED = [
    {"type": "string", "pattern": r"^(?!\.)(?!.*\.\.)(?=.*b)[.ab]+$", "maxLength": 5},
    {"type": "string", "pattern": r"\.py$|^x", "minLength": 4, "maxLength": 6},
    {"type": "string", "pattern": r"^(\S+\s*){1,20}$", "maxLength": 9},
    {"type": "string", "format": "uuid", "pattern": "^[0-7]"},
    {"type": "string", "format": "email", "maxLength": 254},
    SHORT | {"format": "password"},
    {"type": "object", "propertyNames": {"enum": ["a", "b"]}, "additionalProperties": SMALL},
    {"anyOf": [{"not": {}}, SMALL]},
    {"oneOf": [tagged("x"), tagged("y")], "discriminator": {"propertyName": "kind"}},
    SHORT | {"minLength": 2},
    SMALL,
    {"type": "number", "exclusiveMinimum": -0.25, "maximum": 1.5},
    {"type": "number", "minimum": 99.5},
    {"type": "integer", "maximum": -7},
    {"type": ["number", "null", "boolean"]},
    {"enum": ['a"b', "é\n", 1, 12, None, [1], {"k": 2}]},
    {"const": 3},
    {"type": "array", "items": SMALL, "minItems": 2, "maxItems": 4},
    {"type": "array", "prefixItems": [SHORT, {"type": "null"}], "items": False},
    record(**{"a b": SHORT, 'q"': record(inner=SMALL)}),
    {"type": "object", "properties": {"a": SMALL, "b": SHORT, "c": SMALL}, "required": ["b"]},
    {"anyOf": [SHORT, record(a=SMALL), record(a=SHORT)]},
    {"oneOf": [record(kind={"const": "x"}, v=SMALL), record(kind={"const": "y"}, v=SHORT)]},
    {
        "allOf": [
            {"properties": {"a": SMALL}, "required": ["a"]},
            {"properties": {"b": SHORT}, "required": ["b"]},
        ]
    },
    {
        "$ref": "#/$defs/n",
        "$defs": {"n": record(next={"anyOf": [{"type": "null"}, {"$ref": "#/$defs/n"}]})},
    },
    *(
        {"type": "string", "pattern": p}
        for p in (r"^[A-Z]{2}-\d{1,3}(x|yz)?$", r'^[^a-z]\\"\s.$', r"^(?:é|[α-ω]){1,3}\w$")
    ),
    *({"type": "string", "format": f} for f in ("date", "uuid", "ipv4", "ipv6", "email")),
]


def shaped(schema):
    return {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}


@pytest.mark.parametrize("schema", ENFORCED, ids=json.dumps)
def test_every_answer_is_valid(server, schema):
    reply = server.chat(
        response_format=shaped(schema),
        n=32,
        seed=0,
        temperature=2,
        max_tokens=600,
        reasoning_effort="none",
    )
    checker = jsonschema.FormatChecker()
    for choice in reply.choices:
        assert choice.finish_reason == "stop"
        jsonschema.validate(json.loads(choice.message.content), schema, format_checker=checker)
    if "const" not in schema:
        assert len({json.dumps(json.loads(c.message.content)) for c in reply.choices}) > 1


def test_any_object(server, sluice, models):
    def token(text):
        return str(
            json.loads(sluice("tokenize", models / "qwen3", text, "--json").stdout)["tokens"][-1]
        )

    bias = {token(text): 5 for text in '"}]'}
    reply = server.chat(
        response_format={"type": "json_object"},
        n=32,
        seed=0,
        temperature=1,
        logit_bias=bias,
        reasoning_effort="none",
        max_tokens=2000,
    )
    values = [json.loads(choice.message.content) for choice in reply.choices]
    assert {type(value) for value in values} == {dict}
    assert any(values)


def test_the_clients_own_parsing(server):
    class Step(pydantic.BaseModel):
        kind: Literal["walk", "wait"]
        minutes: int | None

    class Plan(pydantic.BaseModel):
        steps: list[Step] = pydantic.Field(min_length=1, max_length=3)

    reply = server.client.chat.completions.parse(
        model="any",
        messages=HELLO,
        response_format=Plan,
        reasoning_effort="none",
        seed=1,
        temperature=1,
    )
    assert reply.choices[0].message.parsed.steps


@pytest.mark.parametrize(
    ("schema", "word"),
    [
        (record(a=record(deep={"not": {"type": "string"}})), "deep.*uses not"),
        ({"type": "string", "pattern": "a.{30}$"}, "intricate|ambiguous"),
        ({"type": "array", "uniqueItems": True}, "uniqueItems"),
        ({"type": "string", "pattern": "(?=a)"}, "pattern"),
        ({"oneOf": [{"type": "integer"}, {"type": "number"}]}, "overlap"),
        ({"type": "integer", "minimum": 2, "maximum": 1}, "no value"),
        ({"$ref": "#"}, "no value"),
        ({"$ref": "other.json"}, "names no part"),
        ({"type": "string", "minLength": 10**9}, "rules"),
        ({"type": "text"}, "not a type"),
        ({"type": "integer", "minimum": "1"}, "wrong value"),
    ],
)
def test_what_cannot_be_enforced_is_refused(server, schema, word):
    with pytest.raises(openai.BadRequestError, match=word) as caught:
        server.chat(response_format=shaped(schema), stream=True)
    assert caught.value.param == "response_format"


def test_thinking_comes_before_the_schema(saying):
    server = saying(["<think>", "free text", "</think>", '{"a": ', "12}"])
    message = server.chat(response_format=shaped(record(a=SMALL))).choices[0].message
    assert (message.reasoning_content, message.content) == ("free text", '{"a": 12}')
