"""Where an answer ends."""

import json

import pytest
from safetensors.numpy import load_file, save_file

import scripted
from serving import HELLO


def update(path, **changes):
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | changes))


@pytest.mark.parametrize("named_by", ["tokenizer", "template", "custom"])
def test_a_turn_ends_though_the_config_has_a_base_models_end(answer, tmp_path, named_by):
    end = "<|im_end|>" if named_by == "custom" else "<|over|>"
    folder = scripted.build(tmp_path / "model", ["Hello.", end, "user says more"])
    update(folder / "config.json", eos_token_id=0)
    if named_by == "tokenizer":
        update(folder / "tokenizer_config.json", eos_token=end)
    if named_by == "template":
        (folder / "chat_template.jinja").write_text(
            scripted.template("tagged").replace("<|im_end|>", end)
        )
    reply = answer(folder, "Hi", "--max-tokens", 20)
    assert (reply["text"], reply["finish_reason"]) == ("Hello.", "stop")


@pytest.fixture
def looping(tmp_path):
    """A model that starts its script again in place of ending it."""
    folder = scripted.build(tmp_path / "model", ["And so ", "it goes ", "on. "])
    tensors = load_file(folder / "model.safetensors")
    head = tensors["lm_head.weight"]
    head[:, 3] = head[:, 0]
    save_file(tensors, folder / "model.safetensors")
    return folder


def test_an_exact_loop_ends_and_says_so(sluice, answer, looping):
    done = sluice("run", looping, "Hi", "--json")
    reply = json.loads(done.stdout)
    assert (len(reply["tokens"]), reply["finish_reason"], reply["looped"]) == (1024, "length", True)
    assert "loop" in done.stderr
    allowed = answer(looping, "Hi", "--max-tokens", 1500)
    assert (len(allowed["tokens"]), allowed["looped"]) == (1500, False)


def test_a_served_loop_ends_too(serve, looping):
    server = serve(looping)
    reply = server.chat()
    assert (reply.usage.completion_tokens, reply.choices[0].finish_reason, reply.looped) == (
        1024,
        "length",
        True,
    )
    assert list(server.chat(stream=True))[-1].looped
    assert server.client.responses.create(model="any", input="Hi").looped
    assert server.chat(extra_body={"ignore_eos": True}).usage.completion_tokens > 4000


THOUGHTS = {
    "tagged": ["<think>", "One.\n\nTwo.", "</think>", "\n\n"],
    "gemma4": ["<|channel>", "thought\nOne.\n\nTwo.", "<channel|>"],
}


@pytest.mark.parametrize("calls", THOUGHTS)
def test_stop_strings_apply_to_the_answer(saying, calls):
    server = saying([*THOUGHTS[calls], "The answer.\n", "\nMore."], calls=calls)
    choice = server.chat(stop="\n\n").choices[0]
    assert (choice.message.reasoning_content, choice.message.content) == (
        "One.\n\nTwo.",
        "The answer.",
    )
    reply = server.anthropic.messages.create(
        model="any", messages=HELLO, max_tokens=50, stop_sequences=["\n\n"]
    )
    assert (reply.content[-1].text, reply.stop_reason) == ("The answer.", "stop_sequence")


def test_a_stop_string_does_not_cut_a_call(saying):
    server = saying(
        ['<tool_call>{"name": "note", ', '"arguments": {"text": "a; b"}}', "</tool_call>"]
    )
    tools = [{"type": "function", "function": {"name": "note"}}]
    [call] = server.chat(tools=tools, stop=";").choices[0].message.tool_calls
    assert json.loads(call.function.arguments) == {"text": "a; b"}


def test_an_answer_that_only_looks_like_a_bare_call_is_stopped(saying):
    reply = saying(['{"name": "Pat"}', " STOP", " more"]).chat(
        tools=[{"type": "function", "function": {"name": "note"}}], stop="STOP"
    )
    assert reply.choices[0].message.content.strip() == '{"name": "Pat"}'
