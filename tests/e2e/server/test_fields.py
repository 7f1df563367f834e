"""A request gets what it asked for, or a 400."""

import base64
import json
import re

import openai
import pytest

from serving import HELLO

ROUTES = {
    "/v1/chat/completions": {"messages": HELLO},
    "/v1/completions": {"prompt": "Hello"},
    "/v1/responses": {"input": "Hello"},
    "/v1/messages": {"messages": HELLO},
}
REFUSED = {
    "grammar": 'root ::= "yes"',
    "guided_choice": ["yes"],
    "guided_regex": "yes",
    "structured_outputs": {"regex": "yes"},
    "prompt_logprobs": 0,
    "bad_words": ["no"],
    "allowed_token_ids": [5],
    "mirostat": 2,
    "typical_p": 0.5,
    "dry_multiplier": 0.8,
    "use_beam_search": True,
    "truncate_prompt_tokens": 3,
    "include_stop_str_in_output": True,
    "lora": [{"id": 0, "scale": 1}],
}
NEUTRAL = {
    "grammar": "",
    "mirostat": 0,
    "typical_p": 1.0,
    "dry_multiplier": 0,
    "dry_base": 1.75,
    "bad_words": [],
    "use_beam_search": False,
    "prompt_logprobs": None,
    "cache_prompt": True,
    "id_slot": -1,
    "user": "me",
    "n_predict": -1,
    "never_heard_of": 1,
}


def post(server, path, **fields):
    status, _, text = server.request(path, ROUTES.get(path, {}) | {"max_tokens": 8} | fields)
    return status, json.loads(text)


def text_of(server, **fields):
    status, reply = post(server, "/v1/completions", **{"temperature": 0, "logprobs": 0} | fields)
    assert status == 200, reply
    return reply["choices"][0]["logprobs"]["tokens"]


@pytest.mark.parametrize("path", ROUTES)
def test_a_field_that_we_lack_is_refused_unless_it_changes_nothing(server, path):
    for name, value in REFUSED.items():
        status, reply = post(server, path, **{name: value})
        assert status == 400 and name in reply["error"]["message"]
    assert post(server, path, **NEUTRAL)[0] == 200


def test_continuing_a_message_is_not_taken_for_a_new_turn(server):
    messages = [*HELLO, {"role": "assistant", "content": "One, two, three, fo"}]
    for name, value in {"continue_final_message": True, "add_generation_prompt": False}.items():
        status, reply = post(server, "/v1/chat/completions", messages=messages, **{name: value})
        assert (status, reply["error"]["param"]) == (400, name)


@pytest.mark.parametrize(
    "field",
    [
        {"json_schema": {"enum": [7]}},
        {"guided_json": '{"enum": [7]}'},
        {"structured_outputs": {"json": {"enum": [7]}}},
    ],
    ids=str,
)
def test_a_schema_in_a_peers_field(server, field):
    assert (
        server.chat(extra_body=field, reasoning_effort="none", max_tokens=9)
        .choices[0]
        .message.content.strip()
        == "7"
    )
    assert server.complete(extra_body=field).choices[0].text.strip() == "7"


def test_the_peers_limits_and_penalties(server):
    assert [len(text_of(server, n_predict=limit)) for limit in (3, 50)] == [3, 8]
    plain = text_of(server, max_tokens=40)
    assert (
        text_of(server, max_tokens=40, repeat_penalty=9)
        == text_of(server, max_tokens=40, repetition_penalty=9)
        != plain
    )
    assert text_of(server, max_tokens=40, repeat_penalty=9, repeat_last_n=0) == plain


def test_stop_tokens_and_the_least_length(server):
    forced = {"logit_bias": {"70": 100}, "stop_token_ids": [70]}
    assert text_of(server, **forced) == []
    assert len(text_of(server, **forced, min_tokens=5)) == 5
    status, reply = post(server, "/v1/responses", **forced, min_tokens=2)
    assert (status, reply["usage"]["output_tokens"]) == (200, 3)


def test_minus_one_is_a_random_seed_and_no_limit(server, saying):
    assert len({tuple(text_of(server, seed=-1, temperature=2)) for _ in range(3)}) == 3
    script = [f"w{i} " for i in range(30)]
    other = saying(script)
    assert other.complete(max_tokens=-1).choices[0].text == "".join(script)
    assert other.chat(max_tokens=-1).choices[0].finish_reason == "stop"


def test_a_budget_for_thinking(saying):
    server = saying(["<think>", "one ", "two ", "three ", "</think>", "Done."])
    for field in (
        {"thinking_token_budget": 1},
        {"reasoning_budget_tokens": 1},
        {"reasoning": {"max_tokens": 1}},
    ):
        reply = server.chat(extra_body=field, max_tokens=6)
        assert reply.choices[0].message.reasoning_content == "one"


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"type": "string", "format": "email"}, "pat@out-of-town.example"),
        ({"type": "string", "format": "uri"}, "https://Example.com:8443/a%20b?q=1#part"),
        (
            {"type": "string", "format": "uri", "minLength": 1, "maxLength": 2083},
            "mailto:pat@example.com",
        ),
        ({"type": "string", "format": "ipv6"}, "2001:DB8::1"),
        ({"type": "number", "minimum": 0}, 1.25e-07),
        ({"type": "number", "maximum": 1}, 0.12345678901234),
    ],
    ids=str,
)
def test_a_schema_lets_a_model_copy_an_ordinary_value(saying, schema, value):
    text = json.dumps({"the value": value})
    shape = {"type": "object", "properties": {"the value": schema}, "required": ["the value"]}
    reply = saying(text).chat(
        response_format={"type": "json_schema", "json_schema": {"name": "x", "schema": shape}},
        max_tokens=300,
    )
    assert reply.choices[0].message.content == text


CALLS = {
    "tagged": '<tool_call>{"name": "book", '
    '"arguments": {"seat": "aisle", "to": "Oslo", "day": 3}}</tool_call>',
    "function": "<tool_call>\n<function=book>\n<parameter=seat>\naisle\n</parameter>\n"
    "<parameter=to>\nOslo\n</parameter>\n"
    "<parameter=day>\n3\n</parameter>\n</function>\n</tool_call>",
}


@pytest.mark.parametrize("calls", CALLS)
def test_arguments_arrive_in_any_order(saying, calls):
    properties = {"to": {"type": "string"}, "day": {"type": "integer"}, "seat": {"type": "string"}}
    tool = {
        "name": "book",
        "parameters": {"type": "object", "properties": properties, "required": ["to"]},
    }
    reply = saying(CALLS[calls], calls=calls).chat(
        tools=[{"type": "function", "function": tool}], tool_choice="required", max_tokens=300
    )
    [call] = reply.choices[0].message.tool_calls
    assert json.loads(call.function.arguments) == {"seat": "aisle", "to": "Oslo", "day": 3}


def test_a_text_is_cut_for_an_encoder_only_if_the_request_says_so(serve, models, encoders):
    server = serve(models / "llama", *encoders)
    texts = ["word " * 600 + ending for ending in ("yes", "no")]
    for path, fields in {
        "/v1/embeddings": {"input": texts},
        "/v1/rerank": {"query": "word", "documents": texts},
    }.items():
        status, reply = post(server, path, **fields)
        assert (status, reply["error"]["code"]) == (400, "context_length_exceeded")
        assert re.search(r"has [\d,]{3,} tokens.*at most \d+", reply["error"]["message"])
        assert post(server, path, **fields, truncate=True)[1]["truncated"] == 2
        assert (
            post(server, path, **fields, truncate_prompt_tokens=8)[1]["usage"]["prompt_tokens"]
            == 16
        )


def test_a_limit_for_documents_leaves_the_query_whole(serve, encoders):
    server = serve(encoders[3])
    asked = {"query": "a b c d e f g h", "documents": ["a b", "a b c d"]}
    whole, cut = (
        post(server, "/v1/rerank", **asked, max_tokens_per_doc=limit)[1] for limit in (0, 2)
    )
    [score] = [one["relevance_score"] for one in whole["results"] if one["index"] == 0]
    assert [one["relevance_score"] for one in cut["results"]] == [score, score]
    assert cut["truncated"] == 1


def test_a_default_encoder_does_not_answer_for_another_model(server):
    with pytest.raises(openai.NotFoundError, match="all-MiniLM-L6-v2"):
        server.client.embeddings.create(model="nomic-embed-text", input="A heron.")
    assert post(server, "/v1/rerank", model="bge-reranker", query="a", documents=["b"])[0] == 404


CODE = "The code is 4711."
TEXT_SOURCE = {"type": "text", "media_type": "text/plain", "data": CODE}
BLOCKS = {
    "titled as a PDF": lambda text, pdf: {
        "type": "document",
        "source": TEXT_SOURCE,
        "title": "report.pdf",
    },
    "content": lambda text, pdf: {
        "type": "document",
        "source": {"type": "content", "content": [{"type": "text", "text": text}]},
    },
    "context": lambda text, pdf: {
        "type": "document",
        "source": TEXT_SOURCE | {"data": "Hi."},
        "context": text,
    },
    "PDF": lambda text, pdf: {
        "type": "document",
        "source": {
            "type": "base64",
            "media_type": "application/pdf",
            "data": base64.b64encode(pdf(text)).decode(),
        },
    },
    "search result": lambda text, pdf: {
        "type": "search_result",
        "source": "a",
        "title": "b",
        "content": [{"type": "text", "text": text}],
    },
}


@pytest.fixture
def listening(serve, copy_model):
    """A model whose template insists on the code."""
    folder = copy_model("qwen3")
    (folder / "chat_template.jinja").write_text(
        "{% if '4711' not in messages[-1].content %}{{ raise_exception('No code') }}{% endif %}"
        "{{ messages[-1].content }}"
    )
    return serve(folder)


def after_a_call(content):
    call = {"type": "tool_use", "id": "t", "name": "f", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": content}
    return [*HELLO, {"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]


@pytest.mark.parametrize("kind", BLOCKS)
def test_text_reaches_the_model_wherever_it_stands(listening, pdf, kind):
    block = BLOCKS[kind](CODE, pdf)
    for messages in ([{"role": "user", "content": [block]}], after_a_call([block])):
        status, reply = post(listening, "/v1/messages", messages=messages)
        assert status == 200, reply


def test_a_file_in_a_responses_result_reaches_it_too(listening):
    file = {
        "type": "input_file",
        "filename": "a.txt",
        "file_data": base64.b64encode(CODE.encode()).decode(),
    }
    call = {"type": "function_call", "call_id": "t", "name": "f", "arguments": "{}"}

    def status(output):
        return post(
            listening,
            "/v1/responses",
            input=[
                *HELLO,
                call,
                {"type": "function_call_output", "call_id": "t", "output": output},
            ],
        )[0]

    assert (status([file]), status("Nothing.")) == (200, 400)


def test_half_a_surrogate_pair_is_a_replacement_character(server):
    def logprobs(text):
        messages = [*HELLO, {"role": "tool", "tool_call_id": "t", "content": text}]
        status, reply = post(
            server, "/v1/chat/completions", messages=messages, temperature=0, logprobs=True
        )
        assert status == 200, reply
        return reply["choices"][0]["logprobs"]

    assert logprobs("\ude00 \ud83d😀 \\ud83d cut \ud83d") == logprobs(
        "\ufffd \ufffd😀 \\ud83d cut \ufffd"
    )
