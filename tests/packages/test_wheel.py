import json
import shutil
import signal
import subprocess
import sys
import sysconfig
import threading
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SURFACE = json.loads((ROOT / "tests" / "surface.json").read_text())
GREEDY = {"max_tokens": 12, "temperature": 0}
SITE = f"lib/python{sysconfig.get_python_version()}/site-packages"


@pytest.fixture(scope="module")
def sluice(environment):
    sys.path.insert(0, str(environment / SITE))
    import sluice

    assert environment in Path(sluice.__file__).parents
    return sluice


@pytest.fixture(scope="module")
def model(sluice, data):
    return sluice.Model(data / "models" / "qwen3")


@pytest.fixture
def command(environment, tmp_path):
    return lambda *args: json.loads(
        subprocess.check_output(
            [environment / "bin" / "sluice", *map(str, args), "--json"], cwd=tmp_path
        )
    )


@pytest.fixture
def endless(data, tmp_path):
    """A model that writes for minutes."""
    folder = shutil.copytree(data / "models" / "qwen3", tmp_path / "endless")
    config = json.loads((folder / "config.json").read_text())
    config |= {"max_position_embeddings": 1 << 20, "eos_token_id": None}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "generation_config.json").write_text('{"suppress_tokens": [2], "do_sample": true}')
    return folder


def test_answers_are_those_of_the_command(model, command, data):
    run = ("run", data / "models" / "qwen3", "Köln?", "--max-tokens", 12, "--temperature", 0)
    for answer, expected in (
        (model.generate("Köln?", **GREEDY), command(*run, "--raw")),
        (model.chat("Köln?", **GREEDY), command(*run)),
        (
            model.chat(
                [{"role": "system", "content": "Hi"}, {"role": "user", "content": "Köln?"}],
                **GREEDY,
            ),
            command(*run, "--system", "Hi"),
        ),
    ):
        for key in ("text", "tokens", "logprobs", "finish_reason", "prompt_tokens"):
            assert getattr(answer, key) == expected[key]


def test_the_public_names_stay(sluice):
    assert sluice.__all__ == SURFACE["python"]["sluice"].split()
    for name in ("ModelOptions", "AnswerOptions", "Answer", "Passage", "Plan"):
        assert list(getattr(sluice, name).__annotations__) == SURFACE["python"][name].split()


def test_the_manuals_example_runs(environment, tmp_path):
    shutil.copy(ROOT / "LICENSE", tmp_path)
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    example = (ROOT / "docs" / "python.md").read_text().split("```")[1].removeprefix("python")
    done = subprocess.run(
        [environment / "bin" / "python", "-c", example],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "Paris" in done.stdout and "\n384\n" in done.stdout


def test_a_stream_has_the_same_text(model):
    for raw, whole in ((True, model.generate), (False, model.chat)):
        stream = model.stream("hi", raw=raw, **GREEDY)
        pieces = list(stream)
        assert len(pieces) > 1
        assert "".join(pieces) == stream.answer.text == whole("hi", **GREEDY).text


def test_leaving_a_stream_ends_it(sluice, endless):
    model = sluice.Model(endless)
    stream = model.stream("hi")
    for _ in stream:
        break
    assert stream.answer.finish_reason == "cancelled"
    assert len(model.chat("hi", **GREEDY).tokens) == 12


def test_other_threads_run_meanwhile(sluice, endless):
    model = sluice.Model(endless, threads=1)
    done = threading.Event()
    writer = threading.Thread(target=lambda: (model.generate("hi", max_tokens=8000), done.set()))
    writer.start()
    turns = 0
    while not done.is_set():
        time.sleep(0.001)
        turns += 1
    assert turns > 10


@pytest.mark.parametrize("call", ["model.generate('hi')", "list(model.stream('hi'))"])
def test_ctrl_c_stops_an_answer_and_leaves_the_model_whole(environment, endless, call):
    script = f"""
import signal, sluice
signal.signal(signal.SIGINT, signal.default_int_handler)
model = sluice.Model({str(endless)!r})
try:
    print(flush=True)
    {call}
except KeyboardInterrupt:
    print(len(model.generate('hi', max_tokens=3).tokens))
"""
    with subprocess.Popen(
        [environment / "bin" / "python", "-c", script], stdout=subprocess.PIPE
    ) as child:
        child.stdout.readline()
        time.sleep(0.3)
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60)[0] == b"3\n"


ENDINGS = {
    "in the middle of a stream": "pieces = iter(model.stream('hi')); next(pieces)",
    "while a daemon writes": """
threading.Thread(target=lambda: list(model.stream('hi')), daemon=True).start()
threading.Thread(target=sluice.Model(sys.argv[1]).generate, args=['hi'], daemon=True).start()
time.sleep(0.3)""",
    "before its threads do": """
def read():
    threading.main_thread().join()
    stream = model.stream('hi', max_tokens=20)
    list(stream)
    assert len(stream.answer.tokens) == 20
threading.Thread(target=read).start()""",
    "in a forked child": """
expected = model.generate('hi', max_tokens=3, temperature=0).tokens
time.sleep(0.2)
if os.fork():
    assert os.wait()[1] == 0
else:
    signal.alarm(20)
    assert model.generate('hi', max_tokens=3, temperature=0).tokens == expected
    del model""",
    "on Ctrl-C while a stream waits for its turn": """
pieces = iter(model.stream('hi')); next(pieces)
signal.signal(signal.SIGALRM, signal.default_int_handler); signal.alarm(1)
with contextlib.suppress(KeyboardInterrupt):
    list(model.stream('hi'))""",
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_program_may_end(environment, endless, ending):
    script = f"""import contextlib, os, signal, sluice, sys, threading, time
model = sluice.Model(sys.argv[1], threads=2)
{ENDINGS[ending]}"""
    done = subprocess.run(
        [environment / "bin" / "python", "-W", "ignore", "-c", script, endless],
        capture_output=True,
        timeout=60,
    )
    assert (done.returncode, done.stderr) == (0, b"")


def test_bad_input_raises(sluice, model, data):
    for error, words, call in [
        (sluice.Error, "nowhere", lambda: sluice.Model("./nowhere")),
        (sluice.Error, "q4_k_m", lambda: sluice.Model(data / "models" / "llama", quant="q3")),
        (sluice.Error, "context", lambda: model.generate("x" * 2000)),
        (sluice.Error, "context", lambda: list(model.stream("x" * 2000))),
        (sluice.Error, "temperature", lambda: model.chat("hi", temperature=float("nan"))),
        (sluice.Error, "sluice index", lambda: sluice.Index("nowhere")),
        (sluice.Error, "batch", lambda: sluice.plan(data / "models" / "llama", batch=0)),
        (sluice.Error, "not a role", lambda: model.chat([{"role": "usr", "content": "hi"}])),
        (ValueError, "max_tokens", lambda: model.chat("hi", max_tokens=-1)),
        (TypeError, "max_tokens takes int", lambda: model.chat("hi", max_tokens="many")),
        (TypeError, "Choose from", lambda: model.chat("hi", max_new_tokens=1)),
        (TypeError, "prompt must be an int", lambda: sluice.plan("any", prompt=1e3)),
        (ValueError, "one message", lambda: model.chat([])),
        (ValueError, "zero byte", lambda: model.chat("hi", files="a\0b")),
        (TypeError, "role", lambda: model.chat(["hi"])),
        (UnicodeEncodeError, "surrogate", lambda: model.generate("\ud800")),
    ]:
        with pytest.raises(error, match=words):
            call()


def test_an_index_is_searched_and_answered_from(sluice, command, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "a.txt").write_text("The kettle is in the attic.")
    (tmp_path / "notes" / "b.txt").write_text("Geese fly south.")
    index = sluice.Index.build("index", "notes")
    [hit] = index.search("kettles")
    assert [vars(hit)] == command("search", "index", "kettles")["hits"]
    monkeypatch.chdir(data)
    assert index.search("kettles")
    answer = sluice.Model(data / "models" / "qwen3", index=index).chat("Kettle?", **GREEDY)
    assert [source.text for source in answer.sources] == [hit.text]

    encoders = {name: data / "encoders" / name for name in ("embedder", "reranker")}
    assert len(sluice.Index(index, **encoders).search("birds")) == 2


def test_a_text_is_cut_for_an_embedder_only_when_asked(sluice, data):
    embedder = sluice.Embedder(data / "encoders" / "embedder")
    with pytest.raises(sluice.Error, match="truncate=True"):
        embedder.embed(["word " * 600])
    assert len(embedder.embed(["word " * 600], truncate=True)) == 1


def test_embeddings_do_not_depend_on_their_neighbours(sluice, data):
    embedder = sluice.Embedder(data / "encoders" / "embedder")
    vectors = embedder.embed([f"text {i}" for i in range(40)])
    assert embedder.embed(["text 39"]) == vectors[-1:] != vectors[:1]


def test_a_plan_is_that_of_the_command(sluice, command, data):
    folder = data / "models" / "gpt_oss"
    plan = vars(sluice.plan(folder, hardware="rpi5:8GB", quant="q4_0", depth=100))
    expected = command("plan", folder, "--hardware", "rpi5:8GB", "--quant", "q4_0", "--depth", 100)
    assert plan == {key: expected[key] for key in plan}


def test_a_missing_library_is_named_with_its_package(environment, tmp_path):
    """Each binary is made to need a library of another name, as if it were not installed."""
    site = shutil.copytree(
        environment / SITE, tmp_path / "site", ignore=shutil.ignore_patterns("pip*")
    )
    package = site / "sluice"
    for path in (
        package / "bin" / "sluice",
        package / "packages.json",
        *package.glob("_native*.so"),
    ):
        path.write_bytes(path.read_bytes().replace(b"libxxhash.so", b"libXXhash.so"))
    for script in ("import sluice", "import sluice_launcher as it; it.main()"):
        done = subprocess.run(
            [sys.executable, "-c", script], cwd=site, capture_output=True, text=True
        )
        assert done.returncode == 1
        assert done.stderr.endswith("libXXhash.so.0. Run: sudo apt-get install libxxhash0\n")
