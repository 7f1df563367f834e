"""What the `openai` client may send, and what it gets back."""

import json

import openai
import pytest

from serving import HELLO

GREEDY = {"temperature": 0, "max_tokens": 8, "logprobs": True}
TOOL = {"type": "function", "function": {"name": "f", "parameters": {"type": "object"}}}


def scores(reply):
    return [(token.bytes, token.logprob) for token in reply.choices[0].logprobs.content]


def user(content):
    return {"role": "user", "content": content}


def test_an_answer_is_what_the_command_line_gives(server, answer, models):
    expected = answer(
        models / "qwen3", "Hello", "--temperature", 0.8, "--seed", 5, "--max-tokens", 9
    )
    reply = server.chat(temperature=0.8, seed=5, max_completion_tokens=9, logprobs=True)
    assert reply.choices[0].message.content == expected["text"]
    assert [logprob for _, logprob in scores(reply)] == expected["logprobs"]
    assert reply.choices[0].finish_reason == "length"
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens) == (
        expected["prompt_tokens"],
        9,
    )
    assert reply.usage.total_tokens == expected["prompt_tokens"] + 9


@pytest.mark.parametrize(
    ("given", "plain"),
    [
        (user([{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]), user("a\nb")),
        ({"role": "developer", "content": "a"}, {"role": "system", "content": "a"}),
        ({"role": "assistant", "content": None}, {"role": "assistant", "content": ""}),
        ({"role": "assistant", "tool_calls": None}, {"role": "assistant", "content": ""}),
        ({"role": "assistant", "tool_calls": []}, {"role": "assistant", "content": ""}),
    ],
)
def test_other_spellings_of_a_message(server, given, plain):
    assert scores(server.chat([given, *HELLO], **GREEDY)) == scores(
        server.chat([plain, *HELLO], **GREEDY)
    )


def test_a_late_system_message_joins_the_first(babbling):
    server = babbling()
    first, late, both = ({"role": "system", "content": text} for text in ("a", "b", "a\n\nb"))
    assert scores(server.chat([first, *HELLO, late], **GREEDY)) == scores(
        server.chat([both, *HELLO], **GREEDY)
    )


def test_turns_are_joined_for_a_template_that_wants_them_to_alternate(serve, copy_model):
    folder = copy_model("qwen3")
    (folder / "chat_template.jinja").write_text(
        "{% for m in messages %}{% if m.role != loop.cycle('user', 'assistant') %}"
        "{{ raise_exception('No') }}{% endif %}[{{ m.content }}]{% endfor %}"
    )
    server = serve(folder)
    apart = [{"role": "system", "content": "a"}, user("b"), user("c")]
    assert scores(server.chat(apart, **GREEDY)) == scores(
        server.chat([user("a\n\nb\n\nc")], **GREEDY)
    )


def test_a_control_token_in_a_message_is_text(server):
    tokens = [
        server.chat([user(text)], max_tokens=1).usage.prompt_tokens for text in ("", "<|im_end|>")
    ]
    assert tokens[1] - tokens[0] > 5


def test_any_model_name_and_unknown_fields(server, models):
    (card,) = server.client.models.list()
    assert (card.id, card.max_model_len) == (str(models / "qwen3"), 400000)
    assert server.client.models.retrieve(card.id) == card
    reply = server.chat(
        model="gpt-4o", max_tokens=1, stop=None, user="u", extra_body={"novel": [1]}
    )
    assert reply.model == card.id


IMAGE = {"type": "image_url", "image_url": {"url": "data:,"}}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("fields", "param", "word"),
    [
        ({"messages": [user([IMAGE])]}, "messages[0].content[0].type", "image_url"),
        ({"messages": []}, "messages", "at least one"),
        ({"messages": ["hi"]}, "messages[0]", "object"),
        ({"messages": [{"role": "king"}]}, "messages[0].role", "assistant"),
        ({"messages": [user(7)]}, "messages[0].content", "string"),
        ({"tools": [TOOL]}, "tools", "ignores tools"),
        ({"tool_choice": "required"}, "tool_choice", "not in"),
        ({"max_tokens": 0}, "max_tokens", "from 1"),
        ({"max_tokens": 1.5}, "max_tokens", "whole"),
        ({"temperature": "hot"}, "temperature", "0 to 2"),
        ({"n": 129}, "n", "128"),
        ({"seed": 2**63}, "seed", "64 bits"),
        ({"stop": [1]}, "stop", "string"),
        ({"logit_bias": {"999999": 1}}, "logit_bias", "token ids"),
        ({"logit_bias": {"5": 101}}, "logit_bias.5", "100"),
        ({"top_logprobs": 2}, "top_logprobs", "logprobs: true"),
        ({"reasoning_effort": "heroic"}, "reasoning_effort", "medium"),
        ({"response_format": {"type": "xml"}}, "response_format.type", "json_schema"),
    ],
)
def test_a_bad_request_is_refused_before_any_stream(server, fields, param, word, stream):
    with pytest.raises(openai.BadRequestError) as caught:
        server.chat(**fields, stream=stream)
    error = caught.value.body
    assert list(error) == ["message", "type", "param", "code"]
    assert (error["type"], error["param"]) == ("invalid_request_error", param)
    assert word in error["message"]


def test_overflow_has_its_code_and_a_large_limit_ends_with_length(serve, models):
    server = serve(models / "qwen3", "--context", 64)
    with pytest.raises(openai.BadRequestError, match="context holds 64") as caught:
        server.chat([user("x" * 100)], stream=True)
    assert caught.value.code == "context_length_exceeded"
    reply = server.chat(max_tokens=10**9, extra_body={"ignore_eos": True})
    assert (reply.usage.total_tokens, reply.choices[0].finish_reason) == (64, "length")


@pytest.mark.parametrize("includes_usage", [False, True])
def test_a_stream_adds_up_to_the_whole_answer(server, includes_usage):
    fields = {
        "n": 3,
        "seed": 1,
        "temperature": 1,
        "max_tokens": 30,
        "logprobs": True,
        "top_logprobs": 2,
    }
    whole = server.chat(**fields)
    chunks = list(
        server.chat(**fields, stream=True, stream_options={"include_usage": includes_usage})
    )
    if includes_usage:
        last = chunks.pop()
        assert (last.choices, last.usage.total_tokens) == ([], whole.usage.total_tokens)
    assert all(chunk.usage is None and chunk.id == chunks[0].id for chunk in chunks)
    assert len({choice.message.content for choice in whole.choices}) == 3
    for choice in whole.choices:
        parts = [chunk.choices[0] for chunk in chunks if chunk.choices[0].index == choice.index]
        assert "".join(part.delta.content or "" for part in parts) == choice.message.content
        assert [
            t for part in parts if part.logprobs for t in part.logprobs.content
        ] == choice.logprobs.content
        assert [part.delta.role for part in parts] == ["assistant"] + [None] * (len(parts) - 1)
        assert [part.finish_reason for part in parts] == [None] * (len(parts) - 1) + [
            choice.finish_reason
        ]


def test_the_likeliest_tokens_begin_with_the_greedy_one(server):
    for token in server.chat(**GREEDY, top_logprobs=20).choices[0].logprobs.content:
        top = [other.logprob for other in token.top_logprobs]
        assert (len(top), top[0], top) == (20, token.logprob, sorted(top, reverse=True))


def test_bias_and_penalties(server):
    def tokens(**fields):
        reply = server.complete(
            temperature=0, max_tokens=40, logprobs=0, extra_body={"ignore_eos": True}, **fields
        )
        return reply.choices[0].logprobs.tokens

    assert len(set(tokens(logit_bias={"70": 100}))) == 1
    bias = {"logit_bias": {"70": 3}}
    for penalty in ("frequency_penalty", "presence_penalty"):
        assert len(set(tokens(**bias, **{penalty: -2}))) < len(set(tokens(**bias, **{penalty: 2})))


@pytest.mark.parametrize(("stop", "text"), [("END", "so "), (["x", "D! more"], "so END! m")])
def test_no_part_of_a_stop_string_is_sent(saying, stop, text):
    chunks = list(saying(["so ", "E", "N", "D!", " m"]).chat(stop=stop, stream=True))
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == text
    assert chunks[-1].choices[0].finish_reason == "stop"


def test_a_character_split_over_tokens(saying):
    # These spell the bytes of a euro sign.
    choice = saying(["â", "Ĥ", "¬"]).chat(logprobs=True).choices[0]
    assert choice.message.content == "€"
    assert [token.token for token in choice.logprobs.content] == [
        f"bytes:\\x{b:02x}" for b in "€".encode()
    ]


def test_text_completions(server, sluice, models):
    ids = json.loads(sluice("tokenize", models / "qwen3", "one", "--json").stdout)["tokens"]
    fields = {"temperature": 0, "extra_body": {"ignore_eos": True}}
    one, two = (server.complete(text, **fields).choices[0].text for text in ("one", "two"))
    batch = server.complete(["one", "two"], n=2, **fields)
    assert [choice.text for choice in batch.choices] == [one, one, two, two]
    assert batch.usage.completion_tokens == 4 * 16
    assert server.complete(ids, echo=True, **fields).choices[0].text == "one" + one
    chunks = server.complete([ids], stream=True, **fields)
    assert "".join(chunk.choices[0].text for chunk in chunks) == one
    for bad in (
        {"prompt": [272]},
        {"prompt": [-1]},
        {"prompt": ""},
        {"prompt": [[]]},
        {"suffix": "x"},
        {"echo": True, "logprobs": 1},
    ):
        with pytest.raises(openai.BadRequestError):
            server.complete(**bad)


THOUGHT = ["<think>", "\nlet", " me", " see\n", "</think>", "\n\nIt is", " so."]


def test_thinking_is_kept_apart(saying):
    server = saying(THOUGHT)
    message = server.chat().choices[0].message
    assert (message.reasoning_content, message.content) == ("let me see", "It is so.")
    deltas = [chunk.choices[0].delta.model_dump() for chunk in server.chat(stream=True)]
    assert "".join(delta.get("reasoning_content") or "" for delta in deltas) == "let me see"
    assert "".join(delta["content"] or "" for delta in deltas) == "It is so."
    assert server.chat([*HELLO, message, *HELLO]).choices[0].message == message


def test_a_request_overrides_the_servers_thinking(saying):
    server = saying(["<think>", *(f" w{i}" for i in range(5)), "</think>", "Done"], "--think", 2)

    def reasoning(**fields):
        message = server.chat(max_tokens=7, extra_body=fields).choices[0].message
        return getattr(message, "reasoning_content", "")

    assert reasoning() == "w0 w1"
    assert reasoning(reasoning_effort="high") == "w0 w1 w2 w3 w4"
    off = {"chat_template_kwargs": {"enable_thinking": False}}
    assert "w0" not in reasoning(reasoning_effort="high", **off)


@pytest.mark.real_model
def test_a_real_model(serve, hub_model):
    server = serve(hub_model("HuggingFaceTB/SmolLM2-135M-Instruct"))
    question = [user("What is the capital of France?")]
    choice = server.chat(question, temperature=0, max_tokens=100).choices[0]
    assert "Paris" in choice.message.content
    schema = {
        "properties": {"capital": {"type": "string", "maxLength": 20}},
        "required": ["capital"],
    }
    shaped = server.chat(
        question,
        temperature=0,
        response_format={"type": "json_schema", "json_schema": {"name": "a", "schema": schema}},
    )
    assert json.loads(shaped.choices[0].message.content) == {"capital": "Paris"}
    assert shaped.usage.prompt_tokens_details.cached_tokens == shaped.usage.prompt_tokens - 1
