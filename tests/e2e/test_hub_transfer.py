"""Downloads from a Hub that redirects, refuses, drops connections and sends the wrong bytes."""

import fcntl
import os
import ssl
import subprocess
from contextlib import contextmanager

import pexpect
import pytest

from fake_hub import MODELS, PROMPT, REPO, WEIGHTS, FakeHub, etag_of, model_files

MAX_ATTEMPTS = 5


@pytest.fixture
def hub(tmp_path):
    with FakeHub(tmp_path) as server:
        server.publish(model_files())
        yield server


@pytest.fixture
def weights():
    return model_files()[WEIGHTS]


def blob(hub, name=WEIGHTS, suffix=""):
    return hub.folder / "blobs" / (etag_of(name, model_files()[name]) + suffix)


def ranges(hub):
    return [request.range for request in hub.seen("download", WEIGHTS)]


@contextmanager
def pulling(sluice_binary, hub):
    command = [sluice_binary, "pull", REPO]
    with subprocess.Popen(
        command, env=os.environ | hub.env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def waits_for_lock(process):
    return any(b"Waiting for another download" in line for line in process.stderr)


@pytest.mark.parametrize("source", ["HF_TOKEN", "file"])
def test_the_token_goes_to_the_hub_and_not_to_the_store(sluice, hub, tmp_path, source):
    (tmp_path / "token").write_text("hf_file\n")
    env = hub.env | {"HF_TOKEN_PATH": "", "HF_TOKEN": "" if source == "file" else f"hf_{source}"}
    sluice("pull", REPO, env=env)
    tokens = {(request.at_store, request.token) for request in hub.requests}
    assert tokens == {(False, f"Bearer hf_{source}"), (True, None)}


def test_a_dropped_download_resumes_as_long_as_it_gains(sluice, hub, weights):
    drops = 2 * MAX_ATTEMPTS
    hub.fault("download", WEIGHTS, times=drops, cut_after=1000)
    sluice("pull", REPO, env=hub.env)
    assert ranges(hub) == [None] + [f"bytes={1000 * (drop + 1)}-" for drop in range(drops)]
    assert blob(hub).read_bytes() == weights


def test_a_dropped_header_read_resumes(sluice, hub):
    hub.fault("peek", times=2, cut_after=3)
    sluice("pull", REPO, env=hub.env)
    assert [request.range[:8] for request in hub.seen("peek")[:3]] == [
        f"bytes={start}-" for start in (0, 3, 6)
    ]


def test_a_stalled_download_resumes(sluice, hub):
    hub.fault("download", WEIGHTS, times=1, cut_after=1000, stall=True)
    sluice("pull", REPO, env=hub.env | {"HF_HUB_DOWNLOAD_TIMEOUT": "1"})
    assert ranges(hub)[:2] == [None, "bytes=1000-"]


def test_a_terminal_shows_a_bar_and_an_interruption_loses_nothing(
    sluice, refusal, sluice_binary, hub
):
    hub.fault("download", WEIGHTS, times=1, cut_after=100_000, stall=True)
    child = pexpect.spawn(str(sluice_binary), ["pull", REPO], env=os.environ | hub.env, timeout=60)
    child.expect(r"\[#* +\] +\d+% [^\r]* of [\d.]+ KiB model.safetensors")
    while sum(path.stat().st_size for path in hub.cache.rglob("*.incomplete")) < 100_000:
        assert child.expect([pexpect.TIMEOUT, pexpect.EOF], timeout=0.05) == 0
    child.sendintr()
    child.wait()
    assert "is incomplete" in refusal("run", REPO, *PROMPT, env=hub.env | {"HF_HUB_OFFLINE": "1"})
    assert "%" not in sluice("run", REPO, *PROMPT, env=hub.env).stderr
    assert ranges(hub) == [None, "bytes=100000-"]


def test_a_200_reply_starts_again(sluice, hub, weights):
    hub.fault("download", WEIGHTS, times=1, cut_after=1000)
    hub.fault("download", WEIGHTS, ignore_range=True)
    sluice("pull", REPO, env=hub.env)
    assert ranges(hub) == [None, "bytes=1000-"]
    assert blob(hub).read_bytes() == weights


def test_retries_end_and_the_next_process_resumes(sluice, hub, weights):
    hub.fault("download", WEIGHTS, cut_after=1000, ignore_range=True)
    assert "run again" in sluice("pull", REPO, status=1, env=hub.env).stderr
    assert len(ranges(hub)) == 1 + MAX_ATTEMPTS
    assert not blob(hub).exists()
    hub.faults.clear()
    hub.requests.clear()
    sluice("run", REPO, *PROMPT, env=hub.env)
    assert ranges(hub) == ["bytes=1000-"]
    assert blob(hub).read_bytes() == weights


@pytest.mark.parametrize("kept", ["whole", "damaged", "too long"])
def test_a_kept_part_is_checked(sluice, hub, weights, kept):
    data, expected = {
        "whole": (weights, []),
        "damaged": (b"x" * 9, ["bytes=9-", None]),
        "too long": (weights + b"x", [None]),
    }[kept]
    blob(hub).parent.mkdir(parents=True)
    blob(hub, suffix=".incomplete").write_bytes(data)
    sluice("pull", REPO, env=hub.env)
    assert ranges(hub) == expected
    assert blob(hub).read_bytes() == weights


@pytest.mark.parametrize("name", [WEIGHTS, "config.json"])
def test_a_wrong_checksum_is_refused(sluice, hub, name):
    hub.fault("download", name, times=1, body=model_files()[name][::-1])
    assert f"{name} arrived damaged" in sluice("pull", REPO, status=1, env=hub.env).stderr
    assert not blob(hub, name).exists()
    sluice("pull", REPO, env=hub.env)


def test_a_header_read_stops_early_when_ranges_are_ignored(sluice, hub):
    padded = (MODELS / "llama.gguf").read_bytes() + bytes(64 << 20)
    hub.publish({"tiny.gguf": padded})
    hub.fault("peek", ignore_range=True)
    result = sluice("run", REPO, *PROMPT, "--memory-limit", "1KiB", status=1, env=hub.env)
    assert "memory" in result.stderr
    assert 0 < max(request.sent for request in hub.seen("peek")) < len(padded) / 2


def test_a_header_is_read_rightly_when_ranges_are_ignored(sluice, hub):
    hub.fault("peek", ignore_range=True)
    sluice("run", REPO, *PROMPT, env=hub.env)


def test_two_pulls_download_once(sluice_binary, hub):
    hub.fault("download", WEIGHTS, cut_after=1000, stall=True)
    with pulling(sluice_binary, hub) as first:
        assert hub.stalled.wait(60)
        with pulling(sluice_binary, hub) as second:
            assert waits_for_lock(second)
            hub.release.set()
            assert (first.wait(), second.wait()) == (0, 0)
    assert ranges(hub) == [None]


def test_pythons_lock_is_respected(sluice_binary, hub):
    path = hub.cache / ".locks" / hub.folder.name / f"{blob(hub).name}.lock"
    path.parent.mkdir(parents=True)
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pulling(sluice_binary, hub) as process:
            assert waits_for_lock(process)
            assert ranges(hub) == []
            fcntl.flock(lock, fcntl.LOCK_UN)
            assert process.wait() == 0


@pytest.mark.parametrize(
    "status, code, token, advice",
    [
        (401, "RepoNotFound", "", "Check the name; if it is private, set HF_TOKEN"),
        (404, "RepoNotFound", "hf_x", "if it is private, check that your token"),
        (401, "GatedRepo", "", "is gated. Ask for access"),
        (403, "GatedRepo", "hf_x", "is gated. Ask for access"),
        (401, "", "hf_x", "did not accept your token"),
        (403, "", "", "refused access"),
        (404, "", "", "was not found"),
    ],
)
def test_a_refusal_says_what_to_do(sluice, hub, status, code, token, advice):
    hub.fault(status=status, headers={"X-Error-Code": code} if code else {})
    assert advice in sluice("pull", REPO, status=1, env=hub.env | {"HF_TOKEN": token}).stderr
    assert not hub.cache.exists()


def test_a_bare_404_for_one_file_means_that_it_is_absent(sluice, hub):
    hub.fault("head", "generation_config.json", status=404)
    sluice("pull", REPO, env=hub.env)
    assert (hub.folder / ".no_exist" / hub.main / "generation_config.json").exists()


@pytest.mark.parametrize("after, seconds", [("1", 1), ("Thu, 01 Jan 2015 00:00:00 GMT", 0)])
def test_retry_after_is_honoured(sluice, hub, after, seconds):
    hub.fault(times=1, status=429, headers={"Retry-After": after})
    assert f"Waiting {seconds} s" in sluice("pull", REPO, env=hub.env).stderr


@pytest.mark.parametrize("after, requests", [(0, MAX_ATTEMPTS), (86400, 1)])
def test_a_lasting_rate_limit_is_an_error(sluice, hub, after, requests):
    hub.fault(status=429, headers={"Retry-After": after})
    assert f"Run again in {after} s" in sluice("pull", REPO, status=1, env=hub.env).stderr
    assert len(hub.requests) == requests


def test_a_server_error_is_retried(sluice, hub):
    hub.fault("download", WEIGHTS, times=1, status=503)
    sluice("pull", REPO, env=hub.env)
    assert ranges(hub) == [None, None]


@pytest.mark.parametrize(
    "kind, change, advice",
    [
        ("head", {"headers": {"X-Repo-Commit": "../../../" + "0" * 31}}, "no valid commit"),
        ("head", {"headers": {"X-Linked-Etag": "../../../" + "0" * 55}}, "no valid commit"),
        ("head", {"headers": {"X-Linked-Size": "-1"}}, "no valid commit"),
        ("head", {"status": 302, "headers": {"Location": "/again"}}, "redirected more than"),
        ("redirect", {"headers": {"Location": "file:///no-such-file"}}, "not HTTPS"),
        ("peek", {"headers": {"Content-Range": "bytes 1-8/9"}}, "the wrong part"),
    ],
)
def test_a_senseless_reply_is_refused(sluice, hub, tmp_path, kind, change, advice):
    hub.fault(kind, **change)
    assert advice in sluice("pull", REPO, status=1, env=hub.env).stderr
    assert set(tmp_path.iterdir()) <= {hub.cache}


@pytest.mark.parametrize("body", [b"<html>", b"[]", b'{"sha": "../../..", "siblings": []}'])
def test_a_senseless_listing_is_refused(sluice, hub, body):
    hub.fault("list", body=body)
    assert "is not valid" in sluice("pull", f"{REPO}:F16", status=1, env=hub.env).stderr
    assert not hub.cache.exists()


def test_too_little_disk_is_refused_before_the_download(sluice, hub):
    # The padding lets the header's reader look ahead.
    hub.publish({"tiny.gguf": (MODELS / "llama.gguf").read_bytes() + bytes(4 << 20)})
    hub.fault("head", "tiny.gguf", headers={"X-Linked-Size": 1 << 60})
    result = sluice("pull", REPO, status=1, env=hub.env)
    assert "Make room" in result.stderr
    assert "Downloading" not in result.stderr
    assert hub.downloaded_weights() == []


def test_a_write_that_fails_midway_can_be_resumed(sluice, sluice_binary, hub, weights):
    blocks = len(weights) // 512 - 1
    limited = f'trap "" XFSZ; ulimit -f {blocks}; exec "$0" pull {REPO}'
    result = subprocess.run(
        ["sh", "-c", limited, sluice_binary],
        env=os.environ | hub.env,
        capture_output=True,
        check=False,
    )
    assert (result.returncode, b"Cannot write" in result.stderr) == (1, True)
    sluice("pull", REPO, env=hub.env)
    assert ranges(hub) == [None, f"bytes={blocks * 512}-"]


def test_an_unwritable_cache_names_the_variable(sluice, hub):
    hub.cache.write_text("a file where the folder should be")
    assert "set HF_HUB_CACHE" in sluice("pull", REPO, status=1, env=hub.env).stderr


def test_a_proxy_is_used(sluice, hub):
    sluice("pull", REPO, env=hub.unplugged | {"http_proxy": hub.url, "no_proxy": ""})
    assert hub.downloaded_weights() == [WEIGHTS]


def test_certificates_are_checked_against_the_bundle(sluice, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = """openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes
        -subj /CN=fake-hub -addext subjectAltName=IP:127.0.0.1"""
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with FakeHub(tmp_path, tls) as hub:
        hub.publish(model_files())
        env = hub.env | {"SSL_CERT_FILE": "", "SSL_CERT_DIR": ""}
        assert "Set CURL_CA_BUNDLE" in sluice("pull", REPO, status=1, env=env).stderr
        for variable in ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"]:
            hub.requests.clear()
            sluice("pull", REPO, env=env | {variable: str(certificate)})
            assert hub.requests
        hub.fault(status=302, headers={"Location": hub.dead_url})
        env["CURL_CA_BUNDLE"] = str(certificate)
        assert "not HTTPS" in sluice("pull", f"{REPO}:F16", status=1, env=env).stderr
