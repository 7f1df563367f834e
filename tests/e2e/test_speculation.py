"""--speculate and --draft change the time of an answer, and nothing else."""

import json

import pytest

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SAMPLINGS = [("--temperature", 0), ("--temperature", 0.9, "--seed", 3)]


def bits(reply):
    return {key: reply[key] for key in ("text", "tokens", "logprobs", "finish_reason")}


@pytest.mark.real_model
@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_a_quotation_is_the_same_and_partly_guessed(answer, hub_model, sampling):
    line = "The ferry leaves the north pier at half past six, unless the harbour is frozen.\n"
    flags = (hub_model(SMOL), "--raw", 4 * line, "--max-tokens", 60, *sampling)
    plain, guessed = answer(*flags), answer(*flags, "--speculate")
    assert bits(guessed) == bits(plain)
    assert plain["speculation"] == {"drafted": 0, "accepted": 0}
    assert 0 < guessed["speculation"]["accepted"] <= guessed["speculation"]["drafted"]
    stop = ("--stop", "harbour is")
    assert bits(answer(*flags, *stop, "--speculate")) == bits(answer(*flags, *stop))


@pytest.mark.parametrize("sampling", SAMPLINGS)
@pytest.mark.parametrize("name", ["llama", "gemma3"])
def test_a_draft_model_guesses_where_nothing_repeats(answer, models, name, sampling):
    # At Q8_0 the model is a cheap draft of itself at f32. The penalty leaves no n-gram to follow.
    flags = (models / name, "--raw", "hi", "--quant", "f32", "--max-tokens", 40, *sampling)
    flags += ("--repetition-penalty", 50)
    guessed = answer(*flags, "--draft", models / name)
    assert bits(guessed) == bits(answer(*flags))
    assert guessed["speculation"]["drafted"] > 0


def test_a_draft_that_cannot_serve_is_refused(refusal, models, encoders, copy_model):
    stranger = copy_model("qwen3") / "tokenizer.json"
    tokenizer = json.loads(stranger.read_text())
    vocabulary = tokenizer["model"]["vocab"]
    pieces = list(vocabulary)[100:150]
    vocabulary.update(zip(pieces, [vocabulary[piece] for piece in reversed(pieces)], strict=True))
    stranger.write_text(json.dumps(tokenizer))
    run = ("run", models / "llama", "hi", "--draft")
    assert "another tokenizer" in refusal(*run, stranger.parent)
    assert "is an encoder" in refusal(*run, encoders[1])
    assert "a third of the limit" in refusal(*run, models / "llama", "--memory-limit", "100MB")
    assert "can save no time" in refusal(*run, models / "llama")
    assert "--draft: " in refusal(*run, stranger.with_name("missing"))
    assert "needs the name" in refusal(*run, "", status=2)


def test_a_short_answer_does_not_wait_for_the_draft_to_read_a_long_prompt(answer, models):
    flags = ("--quant", "f32", "--max-tokens", 20, "--repetition-penalty", 50)
    reply = answer(models / "llama", "--raw", "hi " * 200, *flags, "--draft", models / "llama")
    assert reply["speculation"]["drafted"] == 0


@pytest.mark.real_model
def test_a_lowered_context_is_told(sluice, hub_model):
    flags = ("hi", "--max-tokens", 1, "--memory-limit", "220MB", "--speculate")
    assert "lowers the context" in sluice("run", hub_model(SMOL), *flags).stderr
