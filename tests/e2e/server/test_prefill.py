"""Sparse prefill, asked for by the server's flags or by a request."""

import random
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from serving import wait_until

DOCUMENT = "".join(random.Random(1).choices("abcdefg \n", k=2500))
FLAGS = ("--context", 4096, "--keep-mass", 0.5, "--drop-layers", 1)


def ask(server, question, **extra):
    messages = [{"role": "user", "content": DOCUMENT + question}]
    return server.chat(messages, max_tokens=5, temperature=0, logprobs=True, extra_body=extra)


def bits(reply):
    return [token.logprob for token in reply.choices[0].logprobs.content], reply.prefill


def test_each_request_chooses_and_gets_the_answer_of_a_cold_server(serve, models):
    requests = [
        ("Why?", {"prefill": "sparse"}),
        ("How?", {"prefill": "sparse"}),
        ("How?", {"prefill": "sparse", "keep_mass": 0.2}),
        ("How?", {}),
    ]
    cold = [bits(ask(serve(models / "qwen3_5", *FLAGS), q, **extra)) for q, extra in requests]
    assert [prefill["mode"] for _, prefill in cold] == ["sparse"] * 3 + ["dense"]
    assert cold[2][1]["kept"][-1] < cold[1][1]["kept"][-1]
    server = serve(models / "qwen3_5", *FLAGS)
    with ThreadPoolExecutor(8) as pool:
        crowd = list(
            pool.map(lambda request: bits(ask(server, request[0], **request[1])), requests * 2)
        )
    assert crowd == cold * 2
    wait_until(lambda: server.metric("kv_cache_usage_perc") == 0)


def test_auto_answers_first_and_reads_the_rest_when_idle(serve, models):
    server = serve(models / "qwen3_5", *FLAGS, "--prefill", "auto")
    assert ask(server, "Why?").prefill["mode"] == "sparse"
    wait_until(lambda: server.samples()["sluice:backlog_prompts"][1].value == 0)
    second = ask(server, "How?")
    assert second.usage.prompt_tokens_details.cached_tokens > 2400
    assert bits(second) == bits(ask(serve(models / "qwen3_5", *FLAGS), "How?"))


def test_auto_is_dense_when_little_would_be_dropped(serve, models):
    server = serve(models / "qwen3_5", *FLAGS, "--prefill", "auto")
    assert ask(server, "Why?", keep_mass=0.999).prefill["mode"] == "dense"


def test_room_for_a_long_answer_does_not_make_a_prompt_dense(serve, models):
    server = serve(models / "llama", "--cache-tokens", 8192, "--context", 8192)
    reply = server.complete(
        DOCUMENT[:1200], max_tokens=6992, stop=list("abcdefgl"), extra_body={"prefill": "sparse"}
    )
    assert reply.prefill["mode"] == "sparse"


def test_a_stream_says_which_prefill_it_got(serve, models):
    server = serve(models / "qwen3_5", *FLAGS, "--prefill", "sparse")
    for prompt, mode in ((DOCUMENT, "sparse"), ("Hello", "dense")):
        *_, last = server.complete(prompt, max_tokens=2, stream=True)
        assert last.prefill["mode"] == mode


@pytest.mark.parametrize("extra", [{"prefill": "fast"}, {"keep_mass": 0}, {"keep_mass": "all"}])
def test_bad_fields(server, extra):
    with pytest.raises(openai.BadRequestError, match=next(iter(extra))):
        ask(server, "Why?", **extra)
