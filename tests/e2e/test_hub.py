"""Model names, the checks before a download, and the cache that is shared with Python."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from fake_hub import MODELS, PROMPT, REPO, WEIGHTS, FakeHub, etag_of, model_files

SHARDS = [f"model-0000{part}-of-00002.safetensors" for part in (1, 2)]


@pytest.fixture
def hub(tmp_path):
    with FakeHub(tmp_path) as server:
        yield server


@pytest.fixture
def pull(sluice, hub):
    def pulled_path(model=REPO, env=None):
        return Path(json.loads(sluice("pull", model, "--json", env=env or hub.env).stdout)["path"])

    return pulled_path


def ggufs(*names, version=0):
    """Copies of one model, told apart by what follows the last tensor."""
    data = (MODELS / "llama.gguf").read_bytes()
    return {name: data + f"{name}{version}".encode() for name in names}


def changed(files, *names):
    """The same model with other checksums: JSON may end in a space, and a weight may move."""
    return files | {
        name: files[name] + b" "
        if name.endswith(".json")
        else files[name][:-4] + bytes([files[name][-4] ^ 1]) + files[name][-3:]
        for name in names
    }


def python(hub, code):
    env = os.environ | hub.env | {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_XET": "1"}
    command = [sys.executable, "-c", f"import huggingface_hub as hf\n{code}"]
    return subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_pull_writes_pythons_layout_and_says_the_size(sluice, hub):
    files = model_files()
    snapshot = hub.publish(files | {"pytorch_model.bin": b"unwanted"})
    result = sluice("pull", REPO, "--json", env=hub.env)
    assert json.loads(result.stdout)["path"] == str(snapshot)
    assert f"Downloading {len(files[WEIGHTS]) / 1024:.1f} KiB" in result.stderr
    assert (hub.folder / "refs/main").read_text() == hub.main
    assert {path.name for path in snapshot.iterdir()} == set(files)
    for name, data in files.items():
        assert (snapshot / name).readlink() == Path("../../blobs", etag_of(name, data))
        assert (snapshot / name).read_bytes() == data
    assert not list(hub.cache.rglob("*.incomplete"))


def test_python_reads_our_download(pull, hub):
    hub.publish(model_files())
    snapshot = pull()
    hub.requests.clear()
    code = f"""print(hf.hf_hub_download("{REPO}", "{WEIGHTS}"))
print(hf.snapshot_download("{REPO}", local_files_only=True))
print(hf.scan_cache_dir().warnings)"""
    assert python(hub, code).splitlines() == [str(snapshot / WEIGHTS), str(snapshot), "[]"]
    assert not hub.seen("download")


def test_we_read_pythons_download(sluice, hub):
    files = model_files()
    hub.publish(files)
    code = f"""for name in {list(files)}: hf.hf_hub_download("{REPO}", name)
try: hf.hf_hub_download("{REPO}", "{WEIGHTS}.index.json")
except hf.errors.EntryNotFoundError: pass"""
    python(hub, code)
    sluice("run", REPO, *PROMPT, env=hub.unplugged)
    pinned = hub.main
    hub.publish({})
    hub.requests.clear()
    sluice("run", REPO, *PROMPT, env=hub.env)
    for request in hub.requests:
        assert (request.kind, request.revision) == ("head", pinned)
        assert request.file not in [*files, f"{WEIGHTS}.index.json"]


@pytest.mark.parametrize("kind", ["llama", "llama-sharded", "gguf", "gguf:f32"])
def test_a_cached_model_runs_with_no_request(sluice, hub, kind):
    hub.publish(ggufs("tiny-F32.gguf") if "gguf" in kind else model_files(kind))
    model = REPO + "".join(kind.partition(":")[1:])
    sluice("run", model, *PROMPT, env=hub.env)
    hub.requests.clear()
    sluice("run", model, *PROMPT, env=hub.env)
    assert hub.requests == []


def test_a_silent_hub_is_asked_once_about_an_optional_file(sluice, pull, hub):
    hub.publish(model_files())
    (pull() / "generation_config.json").unlink()
    hub.requests.clear()
    hub.fault(cut_after=-1, stall=True)
    assert "Using the cached files" in sluice("run", REPO, *PROMPT, env=hub.env).stderr
    assert len(hub.requests) == 1


@pytest.mark.parametrize("how", ["unplugged", "HF_HUB_OFFLINE"])
@pytest.mark.parametrize("model", [REPO, f"{REPO}:F32"])
def test_with_no_network_pull_uses_the_cache(sluice, pull, hub, how, model):
    hub.publish(model_files() | ggufs("tiny-F32.gguf"))
    env = hub.unplugged if how == "unplugged" else hub.env | {how: "1"}
    assert "is not in the cache" in sluice("pull", model, status=1, env=env).stderr
    assert hub.requests == []
    path = pull(model)
    hub.requests.clear()
    result = sluice("pull", model, "--json", env=env)
    assert json.loads(result.stdout)["path"] == str(path)
    assert "Using the cached files" in result.stderr
    assert hub.requests == []


def test_all_files_come_from_the_first_commit(pull, hub):
    files = model_files()
    first = hub.publish(files)
    hub.on_request = lambda request: len(hub.requests) == 2 and hub.publish({})
    assert pull() == first
    assert (first / WEIGHTS).read_bytes() == files[WEIGHTS]


def test_an_update_fetches_only_what_changed(pull, hub):
    hub.publish(model_files())
    pull()
    newer = hub.publish(changed(model_files(), "config.json"))
    hub.requests.clear()
    assert pull() == newer
    assert [request.file for request in hub.seen("download")] == ["config.json"]
    assert (hub.folder / "refs/main").read_text() == hub.main


@pytest.mark.parametrize("file", [WEIGHTS, "tokenizer.json"])
def test_an_interrupted_update_leaves_the_old_model_usable(sluice, pull, hub, file):
    hub.publish(model_files())
    old = pull()
    hub.publish(changed(model_files(), "config.json", file))
    hub.fault("download", file, status=403)
    sluice("pull", REPO, status=1, env=hub.env)
    assert pull(env=hub.unplugged) == old
    sluice("run", REPO, *PROMPT, env=hub.unplugged)


def test_an_update_keeps_the_small_files_that_the_old_snapshot_had(pull, hub):
    files = model_files() | {"extra.json": b"{}"}
    hub.publish(files)
    (pull() / "extra.json").write_bytes(files["extra.json"])
    hub.publish(files)
    assert (pull() / "extra.json").read_bytes() == files["extra.json"]


def test_pulling_one_tag_keeps_another_usable(sluice, pull, hub):
    hub.publish(ggufs("tiny-Q4_0.gguf"))
    old = pull(f"{REPO}:Q4_0")
    hub.publish(ggufs("tiny-Q4_0.gguf", "tiny-Q8_0.gguf", version=1))
    sluice("run", f"{REPO}:Q8_0", *PROMPT, env=hub.env)
    assert (hub.folder / "refs/main").read_text() == hub.main
    assert pull(f"{REPO}:Q4_0", env=hub.unplugged) == old


def test_pull_mends_a_wrong_absence_marker(pull, hub):
    hub.publish(model_files())
    marker = hub.folder / ".no_exist" / hub.main / "tokenizer.json"
    marker.parent.mkdir(parents=True)
    marker.touch()
    assert (pull() / "tokenizer.json").exists()
    assert not marker.exists()


@pytest.mark.parametrize(
    "variable, below",
    [
        ("HF_HUB_CACHE", ""),
        ("HF_HOME", "hub"),
        ("XDG_CACHE_HOME", "huggingface/hub"),
        ("HOME", ".cache/huggingface/hub"),
    ],
)
def test_the_first_variable_that_is_set_places_the_cache(pull, hub, tmp_path, variable, below):
    order = ["HF_HUB_CACHE", "HF_HOME", "XDG_CACHE_HOME", "HOME"]
    env = hub.env | dict.fromkeys(order, "")
    env |= {name: str(tmp_path / name) for name in order[order.index(variable) :]}
    hub.publish(model_files())
    assert pull(env=env).parents[2] == tmp_path / variable / below


def test_an_unsupported_family_is_refused_before_its_weights(sluice, hub):
    files = model_files()
    config = json.loads(files["config.json"]) | {"model_type": "okapi", "architectures": ["Okapi"]}
    hub.publish(files | {"config.json": json.dumps(config).encode()})
    assert "okapi" in sluice("pull", REPO, status=1, env=hub.env).stderr.lower()
    assert hub.downloaded_weights() == []


def test_an_unsupported_tensor_type_is_refused_before_its_weights(sluice, hub):
    files = model_files()
    data = files[WEIGHTS]
    end = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:end])
    tensor = header["model.embed_tokens.weight"]
    tensor["dtype"] = "I32" if tensor["dtype"] == "F32" else "I16"
    text = json.dumps(header).encode()
    hub.publish(files | {WEIGHTS: len(text).to_bytes(8, "little") + text + data[end:]})
    assert tensor["dtype"] in sluice("pull", REPO, status=1, env=hub.env).stderr
    assert hub.downloaded_weights() == []


@pytest.mark.parametrize("kind", ["safetensors", "gguf"])
def test_too_little_memory_is_refused_before_the_weights(sluice, hub, kind):
    hub.publish(ggufs("tiny.gguf") if kind == "gguf" else model_files())
    result = sluice("run", REPO, *PROMPT, "--memory-limit", "1KiB", status=1, env=hub.env)
    assert "memory" in result.stderr
    assert hub.seen("peek")
    assert hub.downloaded_weights() == []


def test_only_the_shards_in_the_weight_map_are_fetched(pull, hub):
    stale = {"model-00003-of-00003.safetensors": model_files()[WEIGHTS]}
    hub.publish(model_files("llama-sharded") | stale)
    pull()
    assert hub.downloaded_weights() == SHARDS


def test_a_shard_name_cannot_leave_the_cache(sluice, hub, tmp_path):
    files = model_files("llama-sharded")
    index, escape = f"{WEIGHTS}.index.json", "../../../../out.safetensors"
    files[index] = files[index].replace(SHARDS[0].encode(), escape.encode())
    hub.publish(files | {escape: files[SHARDS[0]]})
    assert escape in sluice("pull", REPO, status=1, env=hub.env).stderr
    assert not [request for request in hub.requests if "out." in request.file]
    assert list(tmp_path.iterdir()) == [hub.cache]


def test_a_listed_name_cannot_leave_the_cache(pull, hub, tmp_path):
    snapshot = hub.publish(ggufs("../../../../up.gguf", f"{tmp_path}/root.gguf", "tiny.gguf"))
    assert pull() == snapshot / "tiny.gguf"


CHOICES = ["tiny-Q4_K.gguf", "tiny-Q4_K_M.gguf", "tiny.BF16.gguf", "tiny.f16.gguf"]
CHOICES += ["a-Q8_0.gguf", "new #2/b-Q8_0.gguf", "mmproj-F16.gguf"]


@pytest.mark.parametrize(
    "tag, file",
    [
        ("q4_k_m", "tiny-Q4_K_M.gguf"),
        ("Q4_K", "tiny-Q4_K.gguf"),
        ("F16", "tiny.f16.gguf"),
        ("a-Q8_0.gguf", "a-Q8_0.gguf"),
        ("new #2/b-Q8_0.gguf", "new #2/b-Q8_0.gguf"),
    ],
)
def test_a_tag_selects_one_file(pull, hub, tag, file):
    snapshot = hub.publish(ggufs(*CHOICES))
    assert pull(f"{REPO}:{tag}") == snapshot / file
    assert hub.downloaded_weights() == [file]


@pytest.mark.parametrize("tag", ["", ":Q2_K", ":Q8_0"])
def test_a_missing_or_ambiguous_tag_lists_the_choices(sluice, hub, tag):
    hub.publish(ggufs(*CHOICES))
    choices = "a-Q8_0.gguf, new #2/b-Q8_0.gguf" + (
        "" if tag == ":Q8_0" else ", Q4_K, Q4_K_M, BF16, f16"
    )
    assert f"one of: {choices}." in sluice("pull", REPO + tag, status=1, env=hub.env).stderr


def test_the_only_gguf_model_needs_no_tag(pull, hub):
    snapshot = hub.publish(ggufs("tiny.gguf", "mmproj-tiny.gguf") | {"config.json": b"{}"})
    assert pull() == snapshot / "tiny.gguf"


def test_a_split_gguf_in_a_subfolder_is_one_model(sluice, pull, hub):
    parts = {f"Q8_0/{path.name}": path.read_bytes() for path in MODELS.glob("llama-0*.gguf")}
    snapshot = hub.publish(parts | ggufs("tiny-Q4_0.gguf"))
    assert pull(f"{REPO}:q8_0") == snapshot / "Q8_0/llama-00001-of-00002.gguf"
    assert hub.downloaded_weights() == sorted(parts)
    sluice("run", f"{REPO}:q8_0", *PROMPT, env=hub.unplugged)


def test_a_local_folder_gives_its_only_gguf_model(sluice, hub, tmp_path):
    shutil.copy(MODELS / "llama.gguf", tmp_path / "one.gguf")
    (tmp_path / "mmproj-one.gguf").touch()
    sluice("run", str(tmp_path), *PROMPT, env=hub.env)
    (tmp_path / "two.gguf").touch()
    result = sluice("run", str(tmp_path), *PROMPT, status=1, env=hub.env)
    assert "one.gguf, two.gguf" in result.stderr


@pytest.mark.parametrize(
    "model, advice",
    [(path, "Check the path") for path in ["org/tiny.gguf", "./tiny", "/tiny", "~/tiny", "a/b/c"]]
    + [(name, "org/name") for name in ["tiny", "org/..", "org/a b", "org/a--b", "org/tiny:"]],
)
def test_what_is_not_a_hub_name_makes_no_request(sluice, hub, model, advice):
    assert advice in sluice("pull", model, status=1, env=hub.env).stderr
    assert hub.requests == []
