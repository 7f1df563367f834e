"""One client cannot learn another's prompt from the prefix cache."""

import json

import pytest

SECRET = [10 + i * 7 % 200 for i in range(150)]


def cached(server, prompt, key=None, **fields):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    status, _, text = server.request(
        "/v1/completions", {"prompt": prompt, "max_tokens": 1} | fields, headers
    )
    assert status == 200, text
    return json.loads(text)["usage"]["prompt_tokens_details"]["cached_tokens"]


def test_a_right_guess_at_the_next_token_looks_like_a_wrong_one(serve, models):
    server = serve(models / "qwen3")
    cached(server, SECRET)
    for known in (0, 5, 64, 70, 140):
        right, wrong = ([*SECRET[:known], guess, 9, 9] for guess in (SECRET[known], 8))
        assert cached(server, right) == cached(server, wrong) == known // 64 * 64


def test_a_prompt_that_extends_a_whole_earlier_one_reuses_all_of_it(serve, models):
    server = serve(models / "qwen3")
    cached(server, SECRET, max_tokens=60, ignore_eos=True)
    assert cached(server, SECRET) == 149
    assert cached(server, [*SECRET, 9, 9]) == 150


@pytest.mark.parametrize("on_disk", [False, True])
def test_each_salt_and_each_key_has_its_own_cache(serve, models, tmp_path, on_disk):
    def start():
        return serve(
            models / "qwen3", "--cache-dir", tmp_path / "cache", env={"SLUICE_API_KEY": "one\ntwo"}
        )

    owners = [
        {"key": "one"},
        {"key": "two"},
        {"key": "one", "cache_salt": "a"},
        {"key": "two", "cache_salt": "a"},
        {"key": "one", "cache_salt": "b"},
    ]
    server = start()
    assert [cached(server, SECRET, **owner) for owner in owners] == [0] * 5
    if on_disk:
        server.stop()
        server = start()
    assert [cached(server, SECRET, **owner) for owner in owners] == [128 if on_disk else 149] * 5


def test_a_salt_covers_what_a_memory_method_reads(serve, models):
    server = serve(models / "qwen3", "--context", 4000)

    def reused(salt):
        messages = [
            {"role": "user", "content": "The ferry leaves at noon.\n" * 200 + "Which ferry?"}
        ]
        reply = server.chat(
            messages, max_tokens=1, extra_body={"memory": "bm25", "cache_salt": salt}
        )
        return reply.usage.prompt_tokens_details.cached_tokens > 0

    assert [reused(salt) for salt in "aab"] == [False, True, False]


def test_a_request_may_stay_out_of_the_cache(serve, models):
    server = serve(models / "qwen3", "--api-key", "one", "--api-key", "two")
    assert cached(server, SECRET, "one", cache_prompt=False) == 0
    assert cached(server, SECRET, "one") == 0
    assert cached(server, SECRET, "one", cache_prompt=False) == 0
