"""Files and memory methods in a chat, and the routes of the encoders."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import openai
import pytest

from serving import LONG_TEXT, read_until, wire

ROOT = Path(__file__).resolve().parents[3]
DATA = ROOT / "tests" / "data"
BASE = DATA / "memory" / "base"
GOLDEN = json.loads((DATA / "encoders" / "expected.json").read_text())
LICENCE = (ROOT / "LICENSE").read_bytes()


def asking(question, data=LICENCE, name="LICENSE"):
    file = {
        "filename": name,
        "file_data": "data:text/plain;base64," + base64.b64encode(data).decode(),
    }
    return [
        {
            "role": "user",
            "content": [{"type": "file", "file": file}, {"type": "text", "text": question}],
        }
    ]


def embedded(server, texts, **fields):
    return np.array(
        [
            one.embedding
            for one in server.client.embeddings.create(
                model="any", input=texts, extra_body={"truncate": True}, **fields
            ).data
        ]
    )


def reranked(server, **fields):
    status, _, text = server.request(
        "/v1/rerank",
        {"query": GOLDEN["query"], "documents": GOLDEN["texts"], "truncate": True} | fields,
    )
    assert status == 200, text
    return json.loads(text)


def test_tiny_encoders_match_sentence_transformers(serve, encoders):
    server = serve(BASE, *encoders, "--quant", "f32")
    vectors = embedded(server, GOLDEN["texts"])
    assert vectors == pytest.approx(np.array(GOLDEN["tiny"]["embeddings"]), abs=1e-4)
    assert (embedded(server, GOLDEN["texts"][1], encoding_format="float") == vectors[1]).all()
    result = reranked(server)
    scores = {one["index"]: one["relevance_score"] for one in result["results"]}
    assert [scores[i] for i in range(6)] == pytest.approx(
        1 / (1 + np.exp(-np.array(GOLDEN["tiny"]["logits"]))), abs=1e-4
    )
    assert result["truncated"] == 3
    assert reranked(server, top_n=2)["results"] == result["results"][:2]


@pytest.mark.real_model
def test_minilm_matches_sentence_transformers(serve):
    server = serve("sentence-transformers/all-MiniLM-L6-v2")
    cosines = (embedded(server, GOLDEN["texts"]) * GOLDEN["real"]["embeddings"]).sum(1)
    assert cosines.min() > 0.999
    order = [one["index"] for one in reranked(server)["results"]]
    assert order == np.argsort(GOLDEN["real"]["logits"])[::-1].tolist()


def test_an_encoder_is_served_alone(serve, refusal, encoders):
    server = serve(encoders[1])
    assert embedded(server, ["a", ""]).shape == (2, 32)
    with pytest.raises(openai.BadRequestError, match="encoder"):
        server.chat()
    for fields in [
        {"input": [[1, 2]]},
        {"input": []},
        {"input": ["a"] * 2049},
        {"input": "a", "dimensions": 8},
    ]:
        assert server.request("/v1/embeddings", fields)[0] == 400
    assert server.request("/metrics")[0] == 200
    assert "encoder" in refusal("run", encoders[1], "Hi")


def test_methods_answer_together_as_the_command_line_does(serve, answer, encoders):
    flags = ("--context", 3000, *encoders)
    server = serve(BASE, *flags)
    cases = [
        ("bm25", "once"),
        ("bm25", "flare"),
        ("bm25", "dragin"),
        ("hybrid", "sentence"),
        ("auto", "once"),
        ("notes", None),
    ]

    def served(case):
        fields = {
            "memory": case[0],
            "retrieve": case[1],
            "budget": 8 if case[0] == "notes" else 1500,
        }
        return server.chat(asking("Any warranty?"), max_tokens=70, extra_body=fields)

    with ThreadPoolExecutor(len(cases)) as pool:
        replies = list(pool.map(served, cases))
    for (method, trigger), reply in zip(cases, replies, strict=True):
        own = (
            ("--retrieve", trigger, "--budget", 1500, *flags)
            if trigger
            else ("--budget", 8, *flags[:2])
        )
        expected = answer(
            BASE,
            "Any warranty?",
            "--file",
            ROOT / "LICENSE",
            "--memory",
            method,
            "--max-tokens",
            70,
            *own,
        )
        assert reply.choices[0].message.content.strip() == expected["text"].strip()
        assert (reply.memory["method"], reply.usage.prompt_tokens) == (
            expected["memory"],
            expected["prompt_tokens"],
        )
        assert [one["text"] for one in reply.sources] == [
            one["text"] for one in expected["sources"]
        ]


def test_a_follow_up_searches_an_index_that_has_been_updated(serve, sluice, tmp_path, encoders):
    def update(text):
        (tmp_path / "a.txt").write_text(text)
        sluice("index", tmp_path / "a.txt", "--out", tmp_path / "x")

    update("ferries leave at six")
    server = serve(BASE, "--index", tmp_path / "x", *encoders)
    update("ferries leave at nine")
    turns = [("user", "Is there a ferry?"), ("assistant", "Yes."), ("user", "When?")]
    chunks = list(
        server.chat([{"role": r, "content": c} for r, c in turns], max_tokens=2, stream=True)
    )
    assert [one["text"] for one in chunks[-1].sources] == ["ferries leave at nine"]
    with pytest.raises(openai.BadRequestError, match="no embeddings"):
        server.chat(max_tokens=1, extra_body={"memory": "hybrid"})


def test_a_follow_up_has_no_more_than_ten_sources(serve, sluice, tmp_path):
    (tmp_path / "docs").mkdir()
    for i in range(20):
        (tmp_path / "docs" / f"{i}.txt").write_text("ferry" if i < 10 else "tram")
    sluice("index", tmp_path / "docs", "--out", tmp_path / "x")
    turns = [("user", "ferry ferry"), ("assistant", "Yes."), ("user", "tram")]
    reply = serve(BASE, "--index", tmp_path / "x").chat(
        [{"role": r, "content": c} for r, c in turns], max_tokens=1
    )
    assert sorted(one["text"] for one in reply.sources) == 5 * ["ferry"] + 5 * ["tram"]


def test_pages_serve_the_bits_of_the_command_line(serve, answer):
    flags = ("--memory", "pages", "--budget", 256, "--prefill", "sparse", "--context", 4000)
    prompt = LICENCE[:2000].decode()
    server = serve(BASE, *flags)
    choices = server.complete([prompt, prompt[:900], prompt], max_tokens=20, logprobs=0).choices
    expected = answer(BASE, "--raw", prompt, "--max-tokens", 20, *flags)
    assert expected["prefill"]["mode"] == "sparse"
    assert (
        choices[0].logprobs.token_logprobs
        == choices[2].logprobs.token_logprobs
        == expected["logprobs"]
    )


def test_notes_report_progress_and_stop_when_the_client_leaves(serve):
    server = serve(BASE, "--parallel", 1, "--queue", 1)
    body = {"messages": asking("Why?", LONG_TEXT.encode() * 20), "memory": "notes", "stream": True}
    with server.connect(wire(body, "/v1/chat/completions")) as connection:
        assert b"bytes noted" in read_until(connection, b"bytes noted")
    server.wait_for_load(0)
    assert server.chat(max_tokens=1).usage.completion_tokens == 1


def test_bad_files_and_fields_are_named(server, pdf):
    unencoded = asking("Why?")
    unencoded[0]["content"][0]["file"]["file_data"] = "plain text!"
    for messages, fields, words in [
        (asking("Why?", pdf(""), "scan.pdf"), {}, "scan.pdf has no text"),
        (unencoded, {}, "base64"),
        (asking("Why?"), {"retrieve": "flare"}, "needs `memory`"),
        (asking("Why?"), {"memory": "pages"}, "when the server starts"),
        (asking("Why?"), {"memory": "bm25", "n": 2}, "one choice"),
        (asking("Why?"), {"memory": "bm25", "budget": 1}, "No passage fits"),
        (asking(""), {"memory": "notes"}, "needs a question"),
    ]:
        with pytest.raises(openai.BadRequestError, match=words):
            server.chat(messages, max_tokens=1, extra_body=fields)
