"""The Responses and Messages APIs, through their makers' clients, and what agents send."""

import base64
import itertools
import json

import anthropic
import openai
import pydantic
import pytest
from openai.types.responses import Response, ResponseStreamEvent

import scripted
from serving import ENDLESS, HELLO, LONG_TEXT, ROOMY, read_until, wire

SCHEMA = {"type": "object", "properties": {"city": {"type": "string", "enum": ["Oslo"]}}}
FUNCTION = {"name": "weather", "description": "Looks outside.", "parameters": SCHEMA}
CHAT_TOOLS = [{"type": "function", "function": FUNCTION}]
RESPONSES_TOOLS = [{"type": "function", **FUNCTION}]
MESSAGES_TOOLS = [{"name": "weather", "description": "Looks outside.", "input_schema": SCHEMA}]
OSLO = {"city": "Oslo"}
CALLING = [
    *("<think>", "\nlet", " me", " see\n", "</think>", "\n\nOne", " moment."),
    *("\n<tool_call>\n", '{"name": "weather", ', '"arguments": {"city": "Oslo"}}', "</tool_call>"),
]
STAMP = "x-anthropic-billing-header: cc_version=2.1; cch={};"


def respond(server, given=HELLO, **fields):
    return server.client.responses.create(model="any", input=given, **fields)


def message(server, messages=HELLO, **fields):
    fields = {"model": "any", "messages": messages, "max_tokens": 100} | fields
    return server.anthropic.messages.create(**fields)


def events(server, path, body):
    status, _, text = server.request(path, body | {"stream": True})
    assert status == 200, text
    lines = [line.split(": ", 1)[1] for line in text.splitlines() if line[:1] not in ("", ":")]
    found = [json.loads(data) for data in lines[1::2]]
    assert [event["type"] for event in found] == lines[::2]
    return [event for event in found if event["type"] not in ("ping", "keepalive")]


@pytest.fixture
def frank(serve, copy_model):
    """Random weights, with a template that prints all that a message has."""
    folder = copy_model("qwen3", max_position_embeddings=8192)
    text = scripted.template("tagged").replace("message.content", "message | tojson")
    (folder / "chat_template.jinja").write_text(text)
    return serve(folder)


def test_a_streamed_loop_of_calls_through_responses(saying):
    server = saying(CALLING)
    history, last_prompt = [*HELLO], 0
    for _ in range(4):
        with server.client.responses.stream(
            model="any", input=history, tools=RESPONSES_TOOLS
        ) as stream:
            said = [e.snapshot for e in stream if e.type == "response.output_text.delta"]
            response = stream.get_final_response()
        thought, _, call = response.output
        assert (thought.content[0].text, response.output_text) == ("let me see", said[-1])
        assert (said[-1], call.name, json.loads(call.arguments)) == ("One moment.", "weather", OSLO)
        assert response.usage.output_tokens_details.reasoning_tokens == 4
        assert last_prompt <= response.usage.input_tokens_details.cached_tokens
        assert last_prompt < response.usage.input_tokens
        last_prompt = response.usage.input_tokens
        result = {"type": "function_call_output", "call_id": call.call_id, "output": "rain"}
        history += [*response.output, result]


def test_a_streamed_loop_of_calls_through_messages(saying):
    server = saying(CALLING)
    history, last_prompt = [*HELLO], 0
    for _ in range(4):
        asked = {"model": "any", "messages": history, "tools": MESSAGES_TOOLS}
        with server.anthropic.messages.stream(max_tokens=100, **asked) as stream:
            said = "".join(stream.text_stream)
            reply = stream.get_final_message()
        thought, text, call = reply.content
        assert (thought.thinking, text.text, said) == ("let me see", "One moment.", "One moment.")
        assert (reply.stop_reason, call.name, call.input) == ("tool_use", "weather", OSLO)
        assert thought.signature
        prompt = reply.usage.input_tokens + reply.usage.cache_read_input_tokens
        assert prompt == server.anthropic.messages.count_tokens(**asked).input_tokens
        assert last_prompt <= reply.usage.cache_read_input_tokens < prompt
        last_prompt = prompt
        result = {"type": "tool_result", "tool_use_id": call.id, "content": "rain"}
        history += [
            {"role": "assistant", "content": reply.content},
            {"role": "user", "content": [result]},
        ]


@pytest.mark.parametrize("stream", [False, True])
def test_the_tool_runner_falls_back_from_threads_to_the_whole_history(saying, stream):
    @anthropic.beta_tool
    def weather(city: str) -> str:
        """Looks outside."""
        return f"rain in {city}"

    runner = saying(CALLING).anthropic.beta.messages.tool_runner(
        model="any", messages=HELLO, tools=[weather], max_tokens=99, max_iterations=4, stream=stream
    )
    replies = [turn.get_final_message() if stream else turn for turn in runner]
    assert [reply.stop_reason for reply in replies] == ["tool_use"] * 4
    for before, after in itertools.pairwise(reply.usage for reply in replies):
        assert after.cache_read_input_tokens >= before.cache_read_input_tokens + before.input_tokens


def test_parting_calls_leaves_the_system_messages_where_they_were(serve, copy_model):
    folder = copy_model("qwen3", max_position_embeddings=8192)
    text = scripted.template("bare").replace(
        "message.role == 'system' and not loop.first", "message.tool_calls | length > 1"
    )
    (folder / "chat_template.jinja").write_text(text)
    server = serve(folder)
    history = [{"role": "developer", "content": "Be brief."}, *HELLO]
    fields = {"instructions": "Write programs.", "max_output_tokens": 1}
    first = respond(server, history, **fields).usage
    history += [{"type": "function_call", "call_id": name, "name": name} for name in "ab"]
    second = respond(server, history, **fields).usage
    assert second.input_tokens_details.cached_tokens >= first.input_tokens


def test_an_image_or_a_reminder_among_results_becomes_the_results_text(frank):
    def chat_with_result(content):
        asked = [*HELLO, {"role": "tool", "content": content, "tool_call_id": "c"}]
        return frank.chat(asked, max_tokens=1).usage.prompt_tokens

    omission = "[{} left out: you can read only text here]"
    reminder = "<system-reminder>Hurry.</system-reminder>"
    chat_with_result(f"{omission.format('image')}\n{reminder}")
    result = {"type": "tool_result", "tool_use_id": "c", "content": [{"type": "image"}]}
    asked = [*HELLO, *user(result, {"type": "text", "text": reminder})]
    assert message(frank, asked, max_tokens=1).usage.input_tokens == 1

    whole = chat_with_result(omission.format("input_image"))
    result = {"type": "function_call_output", "call_id": "c", "output": [{"type": "input_image"}]}
    usage = respond(frank, [*HELLO, result], max_output_tokens=1).usage
    assert usage.input_tokens_details.cached_tokens == whole - 1


def test_replies_and_events_have_the_types_that_the_clients_declare(saying):
    server = saying(CALLING)
    body = {"input": "Hi", "tools": RESPONSES_TOOLS}
    whole = Response.model_validate_json(server.request("/v1/responses", body)[2])
    assert [item.type for item in whole.output] == ["reasoning", "message", "function_call"]
    streamed = events(server, "/v1/responses", body)
    pydantic.TypeAdapter(list[ResponseStreamEvent]).validate_python(streamed)
    numbers = [event["sequence_number"] for event in streamed]
    assert (numbers[0], numbers) == (0, sorted(set(numbers)))

    body = {"messages": HELLO, "tools": MESSAGES_TOOLS, "max_tokens": 100}
    whole = anthropic.types.Message.model_validate_json(server.request("/v1/messages", body)[2])
    assert [block.type for block in whole.content] == ["thinking", "text", "tool_use"]
    assert whole.content[2].input == OSLO
    streamed = events(server, "/v1/messages", body)
    pydantic.TypeAdapter(list[anthropic.types.RawMessageStreamEvent]).validate_python(streamed)
    assert streamed[-1]["type"] == "message_stop"


def test_one_conversation_is_the_same_tokens_through_every_api(frank):
    def said(role, content, **more):
        return {"role": role, "content": content, **more}

    arguments = json.dumps(OSLO)
    function = {"name": "weather", "arguments": arguments}
    calls = [{"id": "c1", "type": "function", "function": function}]
    chat = frank.chat(
        [
            said("system", "Be brief."),
            *HELLO,
            said("assistant", "Wait.", reasoning_content="Hm.", tool_calls=calls),
            said("tool", "rain", tool_call_id="c1"),
            said("user", "And?"),
        ],
        tools=CHAT_TOOLS,
        temperature=0,
        max_tokens=24,
    )
    response = respond(
        frank,
        [
            *HELLO,
            {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Hm."}]},
            said("assistant", [{"type": "output_text", "text": "Wait."}]),
            {"type": "function_call", "call_id": "c1", **function},
            {"type": "function_call_output", "call_id": "c1", "output": "rain"},
            said("user", [{"type": "input_text", "text": "And?"}]),
        ],
        instructions="Be brief.",
        tools=[{"type": "web_search"}, RESPONSES_TOOLS[0] | {"strict": False}],
        temperature=0,
        max_output_tokens=24,
    )
    blocks = [
        {"type": "thinking", "thinking": "Hm.", "signature": "any"},
        {"type": "text", "text": "Wait."},
        {"type": "tool_use", "id": "c1", "name": "weather", "input": OSLO},
    ]
    result = {"type": "tool_result", "tool_use_id": "c1", "content": "rain"}
    reply = message(
        frank,
        [
            *HELLO,
            said("assistant", blocks),
            said("user", [result, {"type": "text", "text": "And?"}]),
        ],
        system=[{"type": "text", "text": STAMP.format(1)}, {"type": "text", "text": "Be brief."}],
        tools=[{"type": "web_search_20250305", "name": "web_search"}, *MESSAGES_TOOLS],
        max_tokens=24,
        extra_body={"temperature": 0},
    )
    assert chat.choices[0].message.content == response.output_text == reply.content[0].text
    assert chat.usage.completion_tokens == response.usage.output_tokens == reply.usage.output_tokens
    # The cache compares tokens, and the last of a prompt is always read again.
    reused = chat.usage.prompt_tokens - 1
    assert response.usage.input_tokens_details.cached_tokens == reused
    assert (reply.usage.cache_read_input_tokens, reply.usage.input_tokens) == (reused, 1)


def test_a_stamp_does_not_defeat_the_cache(server):
    systems = [f"{STAMP.format(i)}\nYou write programs." for i in range(3)]
    first, second = (message(server, system=text, max_tokens=1).usage for text in systems[:2])
    assert (first.input_tokens > 1, second.input_tokens) == (True, 1)
    relayed = server.chat([{"role": "system", "content": systems[2]}, *HELLO], max_tokens=1).usage
    assert relayed.prompt_tokens_details.cached_tokens == second.cache_read_input_tokens


def test_tools_that_are_not_functions_are_skipped(server):
    other = [{"type": "custom", "name": "patch", "custom": {"name": "patch"}}]
    assert server.chat(tools=other, max_tokens=1).choices
    assert respond(server, tools=other, max_output_tokens=1).tools == []
    with pytest.raises(openai.BadRequestError, match="is no function"):
        respond(server, tools=other, tool_choice="required")


def test_each_ending_is_named(saying):
    server = saying(["One", " two", " three"])
    for fields, reason, stop, text in (
        ({}, "end_turn", None, "One two three"),
        ({"max_tokens": 2}, "max_tokens", None, "One two"),
        ({"stop_sequences": ["four", "o t"]}, "stop_sequence", "o t", "One tw"),
    ):
        reply = message(server, **fields)
        assert (reply.stop_reason, reply.stop_sequence) == (reason, stop)
        assert reply.content[0].text == text
    assert respond(server).status == "completed"
    last = list(respond(server, max_output_tokens=2, stream=True))[-1]
    assert (last.type, last.response.output[0].status) == ("response.incomplete", "incomplete")
    assert last.response.incomplete_details.reason == "max_output_tokens"


def test_a_request_sets_its_thinking(saying):
    server = saying(["<think>", *(f" w{i}" for i in range(5)), "</think>", "Done"], "--think", 2)
    for thinking, thought in (
        (None, "w0 w1"),
        ({"type": "enabled", "budget_tokens": 3}, "w0 w1 w2"),
        ({"type": "adaptive"}, "w0 w1 w2 w3 w4"),
    ):
        assert message(server, thinking=thinking).content[0].thinking == thought
    [text] = message(server, thinking={"type": "disabled"}).content
    assert text.text == "Done"
    freely = respond(server, reasoning={"effort": "high"})
    assert (freely.output[0].content[0].text, freely.output_text) == ("w0 w1 w2 w3 w4", "Done")


def test_even_random_weights_keep_to_a_choice_and_a_schema(babbling):
    server = babbling()
    exact = SCHEMA | {"required": ["city"], "additionalProperties": False}
    shape = {"type": "json_schema", "name": "place", "schema": exact}
    quiet = {"reasoning": {"effort": "none"}}
    assert json.loads(respond(server, text={"format": shape}, **quiet).output_text) == OSLO
    tools = [RESPONSES_TOOLS[0] | {"parameters": exact}]
    choice = {"type": "function", "name": "weather"}
    [call] = respond(server, tools=tools, tool_choice=choice, **quiet).output
    assert json.loads(call.arguments) == OSLO

    quiet = {"thinking": {"type": "disabled"}, "max_tokens": 500}
    [text] = message(server, output_config={"format": shape}, **quiet).content
    assert json.loads(text.text) == OSLO
    tools = [MESSAGES_TOOLS[0] | {"input_schema": exact}]
    for wanted in ({"type": "any", "disable_parallel_tool_use": True}, choice | {"type": "tool"}):
        [call] = message(server, tools=tools, tool_choice=wanted, **quiet).content
        assert call.input == OSLO


def test_files_are_read_and_cited(server):
    text, question = "The code word is zebra.", "What is the code word?"
    data = base64.b64encode(text.encode()).decode()
    for source in ({"type": "text", "data": text}, {"type": "base64", "data": data}):
        parts = [
            {"type": "document", "title": "a.txt", "source": source},
            {"type": "text", "text": question},
        ]
        asked = [{"role": "user", "content": parts}]
        reply = message(server, asked, max_tokens=1, extra_body={"memory": "bm25"})
        assert [(one["path"], one["text"]) for one in reply.sources] == [("a.txt", text)]
    parts = [
        {"type": "input_file", "filename": "a.txt", "file_data": data},
        {"type": "input_text", "text": question},
    ]
    asked = [{"role": "user", "content": parts}]
    response = respond(server, asked, max_output_tokens=1, extra_body={"memory": "bm25"})
    assert response.sources == reply.sources


def user(*parts):
    return [{"role": "user", "content": list(parts)}]


@pytest.mark.parametrize(
    ("fields", "param", "words"),
    [
        ({"previous_response_id": "resp_1"}, "previous_response_id", "stores no responses"),
        ({"background": True}, "background", "stores no responses"),
        ({"input": [{"id": "msg_1"}]}, "input[0].id", "store: false"),
        ({"input": []}, "input", "at least one"),
        ({"input": user({"type": "input_image"})}, "input[0].content[0].type", "input_image"),
        ({"input": [{"type": "shell_call"}]}, "input[0].type", "shell_call"),
        ({"reasoning": {"effort": "some"}}, "reasoning.effort", "medium"),
        (
            {"text": {"format": {"type": "json_schema", "schema": {"not": {}}}}},
            "text.format",
            "not",
        ),
    ],
)
def test_a_bad_request_for_a_response(server, fields, param, words):
    with pytest.raises(openai.BadRequestError, match=words) as caught:
        respond(server, stream=True, extra_body=fields)
    assert caught.value.param == param


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"max_tokens": None}, "max_tokens is missing"),
        ({"messages": []}, "at least one"),
        ({"messages": [*HELLO, {"role": "assistant", "content": "{"}]}, "does not continue"),
        ({"messages": user({"type": "image"})}, "content[0].type is image"),
        ({"messages": user({"type": "document", "source": {"type": "url"}})}, "fetches no files"),
        ({"tools": MESSAGES_TOOLS}, "ignores tools"),
        ({"thinking": {"type": "some"}}, "thinking.type"),
    ],
)
def test_a_bad_request_for_a_message(server, fields, words):
    with pytest.raises(anthropic.BadRequestError) as caught:
        message(server, stream=True, extra_body=fields)
    body = caught.value.body
    assert (body["type"], body["error"]["type"]) == ("error", "invalid_request_error")
    assert words in body["error"]["message"]


def test_a_prompt_that_is_too_long_is_still_counted(serve, models, server):
    small = serve(models / "qwen3", "--context", 64)
    asked = [{"role": "user", "content": LONG_TEXT[:500]}]
    with pytest.raises(anthropic.BadRequestError, match="prompt is too long"):
        message(small, asked)
    with pytest.raises(openai.BadRequestError) as caught:
        respond(small, asked)
    assert (caught.value.code, caught.value.param) == ("context_length_exceeded", "input")
    counted = small.anthropic.messages.count_tokens(model="any", messages=asked)
    assert counted.input_tokens == server.chat(asked, max_tokens=1).usage.prompt_tokens


def test_an_error_after_the_stream_has_begun(serve, models):
    server = serve(models / "qwen3", "--context", 256)
    asked = [{"role": "user", "content": LONG_TEXT[:3000] + "\nWhy?"}]
    late = {"stream": True, "extra_body": {"memory": "notes", "budget": 250}}
    stream = message(server, asked, **late)
    with pytest.raises(anthropic.APIStatusError, match="no room"):
        list(stream)
    stream = respond(server, asked, **late)
    with pytest.raises(openai.APIError, match="no room"):
        list(stream)
    last = events(server, "/v1/responses", {"input": asked} | late["extra_body"])[-1]
    assert (last["type"], last["response"]["status"]) == ("response.failed", "failed")


def test_refusals_at_the_door_have_the_apis_shape(serve, models):
    server = serve(models / "qwen3", *ROOMY, "--api-key", "unused", "--parallel", 1, "--queue", 0)
    assert message(server, max_tokens=1).usage.output_tokens == 1

    def kind(path, body, key="unused"):
        return json.loads(server.request(path, body, {"x-api-key": key})[2])["error"]["type"]

    assert kind("/v1/messages", {}, key="wrong") == "authentication_error"
    assert kind("/v1/messages/count_tokens", {}, key="") == "authentication_error"
    assert kind("/v1/messages/batches", {}) == "not_found_error"
    head = b"POST /v1/messages HTTP/1.1\r\nContent-Length: 99999999\r\n\r\n"
    with server.connect(head) as huge:
        assert b'"request_too_large"' in read_until(huge)
    with server.complete(stream=True, extra_body=ENDLESS):
        with pytest.raises(anthropic.RateLimitError) as caught:
            message(server)
        assert caught.value.body["type"] == "error"


def test_each_api_has_a_heartbeat_during_a_long_prefill(server):
    asked = [{"role": "user", "content": LONG_TEXT}]
    for path, field, beat, times in (
        ("/v1/messages", "messages", b'event: ping\ndata: {"type":"ping"}\n\n', 2),
        ("/v1/responses", "input", b"event: response.in_progress\n", 3),
        ("/v1/chat/completions", "messages", b'"delta":{},"finish_reason":null', 1),
    ):
        body = {field: asked, "max_tokens": 1, "max_output_tokens": 1, "stream": True}
        with server.connect(wire(body, path)) as connection:
            received = b""
            while received.count(beat) < times:
                received += connection.recv(65536)
                assert b"\r\n0\r\n\r\n" not in received
        assert b": prefill" in received
    server.wait_for_load(0)
