"""A grammar accepts what `hypothesis-jsonschema` makes, and only what `jsonschema` accepts."""

import json
import subprocess

import hypothesis
import jsonschema
import pydantic
import pytest
from hypothesis import strategies as st
from hypothesis.provisional import urls
from hypothesis_jsonschema import from_schema

SEEDED = hypothesis.settings(
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
FORMATS = {
    "uuid": st.uuids().map(str) | st.uuids().map(lambda one: str(one).upper()),
    "duration": st.timedeltas()
    .map(abs)
    .map(lambda one: pydantic.TypeAdapter(type(one)).dump_python(one, mode="json")),
}
FORMAT_NAMES = [
    "date",
    "time",
    "date-time",
    "duration",
    "email",
    "hostname",
    "ipv4",
    "ipv6",
    "uri",
    "uuid",
]
PATTERNS = [r"^[A-Z]{2}-[0-9]{1,3}$", r"\.py$", "^(ab|é|😀)+$", r'^[^a-z"]{2,5}$', "@"]
NAMES = st.sampled_from(["a", "ab", "name", "é", 'q"', "", "a b"])
BOUNDS = st.integers(-(2**63), 2**64 - 1) | st.integers(-300, 300) | st.floats(-1e15, 1e15)


@pytest.fixture(scope="module")
def grammar(sluice_binary):
    with subprocess.Popen(
        sluice_binary.with_name("sluice-grammar"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as process:

        def ask(schema, texts=(), walks=0):
            print(
                json.dumps({"schema": schema, "texts": texts, "walks": walks}),
                file=process.stdin,
                flush=True,
            )
            return json.loads(process.stdout.readline())

        yield ask


@st.composite
def numbers(draw):
    kind = draw(st.sampled_from(["integer", "number"]))
    low, high = sorted(draw(st.tuples(BOUNDS, BOUNDS)))
    if high - low < 3 or (kind == "number" and max(-low, high) > 2**53):
        low, high = 0, 1 if kind == "number" else 9
    schema = {"type": kind}
    for keys, bound in (
        (["minimum", "exclusiveMinimum"], low),
        (["maximum", "exclusiveMaximum"], high),
    ):
        if key := draw(st.sampled_from([*keys, None])):
            schema[key] = bound
    return schema


STRINGS = st.one_of(
    st.fixed_dictionaries(
        {"type": st.just("string")},
        optional={"minLength": st.integers(0, 3), "maxLength": st.sampled_from([3, 9, 100_000])},
    ),
    st.fixed_dictionaries(
        {"type": st.just("string"), "pattern": st.sampled_from(PATTERNS)},
        optional={"maxLength": st.sampled_from([12, 5000])},
    ),
    st.fixed_dictionaries(
        {"type": st.just("string"), "format": st.sampled_from(FORMAT_NAMES)},
        optional={"maxLength": st.just(2083)},
    ),
)
PLAIN = st.sampled_from(
    [{"type": ["boolean", "null"]}, {"enum": ["é", 1.5, None, [1, 2], {"k": "v"}]}, {"const": "x"}]
)


@st.composite
def objects(draw, inner):
    properties = draw(st.dictionaries(NAMES, inner, min_size=1, max_size=4))
    return {
        "type": "object",
        "properties": properties,
        "required": [name for name in properties if draw(st.booleans())],
        "additionalProperties": draw(st.booleans() | inner),
    }


def containers(inner):
    lengths = {"minItems": st.integers(0, 2), "maxItems": st.integers(2, 4)}
    return st.one_of(
        objects(inner),
        st.fixed_dictionaries({"type": st.just("object"), "additionalProperties": inner}),
        st.fixed_dictionaries({"type": st.just("array"), "items": inner}, optional=lengths),
        st.fixed_dictionaries(
            {"type": st.just("array"), "items": st.lists(inner, min_size=1, max_size=3)},
            optional=lengths,
        ),
        st.fixed_dictionaries({"anyOf": st.lists(inner, min_size=2, max_size=2)}),
    )


SCHEMAS = st.recursive(numbers() | STRINGS | PLAIN, containers, max_leaves=5)
CHECKER = jsonschema.Draft201909Validator.FORMAT_CHECKER


def is_valid(value, schema):
    return jsonschema.Draft201909Validator(schema, format_checker=CHECKER).is_valid(value)


def is_within_limits(value):
    """The manual's: a whole number has at most 30 digits."""
    if isinstance(value, dict | list):
        return all(map(is_within_limits, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, int) or abs(value) < 10**30


def as_a_model_would(value, schema, random):
    """Required properties keep their order, as the manual says. The rest come anywhere."""
    if "anyOf" in schema:
        schema = next(branch for branch in schema["anyOf"] if is_valid(value, branch))
    if isinstance(value, list):
        items = schema.get("items", {})
        schemas = items + [{}] * len(value) if isinstance(items, list) else [items] * len(value)
        return [as_a_model_would(*pair, random) for pair in zip(value, schemas, strict=False)]
    if not isinstance(value, dict):
        return value
    names = list(schema.get("required", []))
    for name in [name for name in value if name not in names]:
        names.insert(random.randint(0, len(names)), name)
    others = schema.get("additionalProperties")
    schemas = dict.fromkeys(names, others if isinstance(others, dict) else {}) | schema.get(
        "properties", {}
    )
    return {name: as_a_model_would(value[name], schemas[name], random) for name in names}


@hypothesis.settings(SEEDED, max_examples=400)
@hypothesis.given(SCHEMAS, st.data(), st.randoms(use_true_random=False))
def test_every_valid_value_is_accepted(grammar, schema, data, random):
    values = data.draw(
        st.lists(from_schema(schema, custom_formats=FORMATS), min_size=4, max_size=4)
    )
    values = [one for one in values if is_valid(one, schema) and is_within_limits(one)]
    # A name or a constant has one spelling.
    escapes = [False, True] if '"\\u00e9"' not in json.dumps(schema) else [False]
    texts = [
        json.dumps(
            as_a_model_would(one, schema, random),
            ensure_ascii=escaped,
            indent=random.choice([None, 1]),
        )
        for one in values
        for escaped in escapes
    ]
    accepted = grammar(schema, texts)["accepts"]
    assert [text for text, yes in zip(texts, accepted, strict=True) if not yes] == []


@hypothesis.settings(SEEDED, max_examples=200)
@hypothesis.given(SCHEMAS)
def test_all_that_is_accepted_is_valid(grammar, schema):
    texts = grammar(schema, walks=12)["walks"]
    hypothesis.assume(texts)
    for text in texts:
        assert is_valid(json.loads(text), schema), text


@pytest.mark.parametrize("name", FORMAT_NAMES)
def test_all_that_a_format_accepts_is_valid(grammar, name):
    schema = {"type": "string", "format": name}
    assert not is_valid("not one {at all}", schema)
    texts = grammar(schema, walks=300)["walks"]
    assert len(set(texts)) > 100
    for text in texts:
        assert is_valid(json.loads(text), schema), text


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("email", st.emails()),
        ("uri", urls().filter(lambda url: is_valid(url, {"format": "uri"}))),
        (
            "ipv6",
            st.ip_addresses(v=6).map(str)
            | st.ip_addresses(v=6).map(lambda one: one.exploded.upper()),
        ),
        ("date", st.dates().map(str)),
    ],
)
@hypothesis.settings(SEEDED, max_examples=5)
@hypothesis.given(data=st.data())
def test_a_format_accepts_what_other_generators_make(grammar, name, values, data):
    texts = [json.dumps(one) for one in data.draw(st.lists(values, min_size=20, max_size=20))]
    accepted = grammar({"type": "string", "format": name}, texts)["accepts"]
    assert [text for text, yes in zip(texts, accepted, strict=True) if not yes] == []
