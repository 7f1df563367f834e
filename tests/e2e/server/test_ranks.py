"""One model across the ranks of a real mpirun."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openai
import pytest

from serving import ENDLESS, PATIENCE, ROOMY, Server, wait_until

TEXT = "".join(random.Random(1).choices("abcdefg \n", k=1800))
GREEDY = ("--max-tokens", 6, "--temperature", 0, "--context", 4096)
SPARSE = ("--prefill", "sparse", "--keep-mass", 0.5)
TIME_OUT = 15
MPIRUN = ("mpirun", "--oversubscribe", "--allow-run-as-root")
# Open MPI keeps what it allocates until the process ends.
ENV = {"ASAN_OPTIONS": "detect_leaks=0"}


def unavailable(what):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"this needs {what}")


@pytest.fixture(autouse=True)
def _mpi(sluice_binary):
    if not shutil.which("mpirun") or not sluice_binary.with_name("libsluice_mpi.so").exists():
        unavailable("Open MPI, when the build is first set up")


def launch(*command, status=0):
    result = subprocess.run(
        list(map(str, command)),
        env=os.environ | ENV,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert result.returncode == status, result.stderr
    assert "Sanitizer" not in result.stderr
    return result


@pytest.fixture
def across(sluice_binary):
    def call(ranks, *args, binary=sluice_binary):
        return json.loads(launch(*MPIRUN, "-n", ranks, binary, *args, "--json").stdout)

    return call


@pytest.fixture
def serve_across(sluice_binary):
    servers = []

    def start(ranks, *args):
        servers.append(Server(sluice_binary, *args, env=ENV, launcher=[*MPIRUN, "-n", str(ranks)]))
        return servers[-1]

    yield start
    for server in servers:
        server.process.terminate()
        server.process.wait(PATIENCE)


def bits(answer):
    return answer["tokens"], answer["logprobs"], answer["prefill"]


def complaints(result):
    return [line for line in result.stderr.splitlines() if line.startswith("sluice: ")]


@pytest.mark.parametrize("flags", [(), SPARSE], ids=["dense", "sparse"])
@pytest.mark.parametrize(
    "name", ["llama", "gemma3", "qwen3_next.gguf", "qwen3_moe", "gemma4", "gpt_oss.gguf"]
)
def test_one_two_and_three_ranks_give_the_same_bits(answer, across, models, name, flags):
    args = (models / name, "--raw", TEXT, *GREEDY, *flags)
    alone = answer(*args)
    assert (alone["prefill"]["kept"][-1] < alone["prompt_tokens"]) == bool(flags)
    for ranks in (1, 2, 3):
        assert bits(across(ranks, "run", *args)) == bits(alone)


def test_pages_work_where_kv_heads_are_repeated(answer, across, models):
    args = (models.parent / "memory/base", "--raw", TEXT, *GREEDY)
    pages = (*args, "--memory", "pages", "--budget", 256)
    assert bits(across(3, "run", *pages)) == bits(answer(*pages)) != bits(answer(*args))


def test_rank_0_guesses_with_a_draft(answer, across, models):
    args = (models / "llama", "--raw", "hi", "--quant", "f32", "--max-tokens", 40)
    args += ("--temperature", 0, "--repetition-penalty", 50)
    guessed = across(2, "run", *args, "--draft", models / "llama")
    assert bits(guessed) == bits(answer(*args))
    assert guessed["speculation"]["accepted"] > 0


def test_emulated_gpus_give_the_bits_of_one(across, sluice_binary, models):
    args = ("run", models / "qwen3_5_moe", "Hello", *GREEDY, "--device", "cuda")
    emulated = sluice_binary.with_name("sluice-emulated")
    assert bits(across(3, *args, binary=emulated)) == bits(across(1, *args, binary=emulated))


def test_a_server_batches_and_caches_as_one_process_does(serve, serve_across, models):
    def ask(server, ending):
        reply = server.complete(TEXT[:300] + ending, max_tokens=20, temperature=0, logprobs=1)
        cached = reply.usage.prompt_tokens_details.cached_tokens
        return reply.choices[0].logprobs.token_logprobs, cached

    alone, split = serve(models / "qwen3_5"), serve_across(3, models / "qwen3_5")
    assert ask(split, "") == ask(alone, "")
    with ThreadPoolExecutor() as pool:
        together = list(pool.map(lambda ending: ask(split, ending), "wxyz"))
    assert [logprobs for logprobs, _ in together] == [ask(alone, ending)[0] for ending in "wxyz"]
    assert all(cached >= 256 for _, cached in together)


def test_the_disk_cache_serves_only_the_same_number_of_ranks(across, models, tmp_path):
    args = ("run", models / "llama", "--raw", TEXT, *GREEDY, "--cache-dir", tmp_path)
    first, again, other = (across(ranks, *args) for ranks in (2, 2, 3))
    assert first["cached_tokens"] == other["cached_tokens"] == 0 < again["cached_tokens"]
    assert bits(first) == bits(again) == bits(other)


def test_bench_counts_the_ranks(across, models):
    got = across(2, "bench", models / "qwen3_5", "--prompt", 8, "--generate", 2, "--depth", 200)
    assert got["ranks"] == 2
    assert got["decode_tokens_per_s"] > 0


def test_a_rank_takes_the_cores_that_mpirun_kept_from_it(sluice, sluice_binary, models):
    args = ("bench", models / "llama", "--prompt", 1, "--generate", 0, "--json")
    cores = json.loads(sluice(*args).stdout)["threads"]
    lone_on_its_machine = ("env", "OMPI_COMM_WORLD_LOCAL_SIZE=1", sluice_binary)
    script = ("sh", "-c", '"$@"; exit', "sh")
    bound = ("--bind-to", "core:overload-allowed")
    for ranks in (1, 2):
        result = launch(*MPIRUN, *bound, "-n", ranks, *script, *lone_on_its_machine, *args)
        assert json.loads(result.stdout)["threads"] == cores


def test_the_rank_that_differs_is_named(sluice_binary, models, copy_model, tmp_path):
    def complaint(*last, binary=sluice_binary):
        usual = (sluice_binary, "run", models / "llama", "hi")
        ranks = ("-n", 2, *usual, ":", "-n", 1, binary, "run", *last, "hi")
        (line,) = complaints(launch(*MPIRUN, *ranks, status=1))
        assert "rank 2 (" in line
        return line

    assert "--kv is q8_0" in complaint(models / "llama", "--kv", "q8_0")
    assert "has room for only" in complaint(models / "llama", "--memory-limit", "1MiB")
    assert "missing" in complaint(tmp_path / "missing")
    assert "in its config" in complaint(copy_model("llama", rms_norm_eps=0.5))

    tuned = Path(shutil.copytree(models / "llama", tmp_path / "tuned")) / "model.safetensors"
    data = bytearray(tuned.read_bytes())
    data[-2] ^= 1
    tuned.write_bytes(data)
    assert "in its weights" in complaint(tuned.parent)

    version = launch(sluice_binary, "--version").stdout.split()[1]
    later = Path(shutil.copy(sluice_binary, tmp_path / "later"))
    later.write_bytes(
        later.read_bytes().replace(f"{version} (".encode(), f"9{version[1:]} (".encode())
    )
    assert f"9{version[1:]}" in complaint(models / "llama", binary=later)


def test_a_method_with_other_settings_is_named(sluice_binary, models, tmp_path):
    ours = models.parent / "memory/gate-threshold"
    config = Path(shutil.copytree(ours, tmp_path / "theirs")) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"seerattn_threshold": 0.5}))
    rank = ("-n", 1, sluice_binary, "run", ours.with_name("base"), "hi", "--memory", "gate")
    ranks = (*rank, "--memory-weights", ours, ":", *rank, "--memory-weights", config.parent)
    assert "in its config" in complaints(launch(*MPIRUN, *ranks, status=1))[0]


@pytest.mark.parametrize(
    ("ranks", "args", "status", "sign"),
    [
        (5, ("run", "llama", "hi"), 1, "at most 4 ranks"),
        (2, ("run", "llama", "hi", "--device", "sim:x"), 1, "cannot be split"),
        (2, ("serve", "../encoders/embedder", "--port", 0), 1, "is an encoder"),
        (2, ("tokenize", "llama", "hi"), 2, "without mpirun"),
    ],
)
def test_what_cannot_be_split_is_refused(sluice_binary, models, ranks, args, status, sign):
    command = (sluice_binary, args[0], models / args[1], *args[2:])
    assert sign in complaints(launch(*MPIRUN, "-n", ranks, *command, status=status))[0]


def test_one_process_links_no_mpi(sluice_binary):
    assert "mpi" not in launch("ldd", sluice_binary).stdout


def pid_of_rank(launcher, rank):
    children = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()
    (pid,) = (
        pid
        for pid in children
        if f"OMPI_COMM_WORLD_RANK={rank}\0".encode() in Path(f"/proc/{pid}/environ").read_bytes()
    )
    return int(pid)


def endless_stream(server):
    stream = server.complete("go", max_tokens=390000, stream=True, extra_body={"ignore_eos": True})
    next(stream)
    return stream


def test_a_killed_rank_ends_the_job_and_its_requests(serve_across, models):
    server = serve_across(2, models / "qwen3", *ROOMY)
    stream = endless_stream(server)
    os.kill(pid_of_rank(server.process, 1), signal.SIGKILL)
    assert server.process.wait(10) != 0
    assert "rank 1" in server.log()
    with pytest.raises(openai.APIError):
        list(stream)


def test_sigterm_to_the_ranks_finishes_the_requests_in_hand(serve_across, models):
    server = serve_across(2, models / "qwen3", *ROOMY)
    with endless_stream(server) as stream:
        for rank in (1, 0):
            os.kill(pid_of_rank(server.process, rank), signal.SIGTERM)
        wait_until(lambda: "Finishing the requests" in server.log())
        before = time.monotonic()
        while time.monotonic() < before + 3:
            next(stream)
    assert server.process.wait(PATIENCE) == 0


class TwoMachines:
    """Network namespaces that a virtual cable joins, each with a host name of its own."""

    addresses = ("10.77.0.1", "10.77.0.2")

    def __init__(self, folder):
        self.prefix = f"sluice{os.getpid()}-"
        self.names = [self.prefix + address for address in self.addresses]
        # In place of ssh, which is given a host and a command line.
        self.agent = folder / "agent"
        self.agent.write_text(
            f'#!/bin/sh\nhost=$1\nshift\nexec ip netns exec {self.prefix}"$host" '
            'unshare --uts sh -c "hostname far; $*"\n'
        )
        self.agent.chmod(0o755)

    def connect(self):
        near, far = self.names
        peer = ("peer", "cable", "netns", far)
        launch("ip", "link", "add", "cable", "netns", near, "type", "veth", *peer)
        for name, address in zip(self.names, self.addresses, strict=True):
            launch("ip", "-n", name, "address", "add", f"{address}/24", "dev", "cable")
            for device in ("lo", "cable"):
                launch("ip", "-n", name, "link", "set", device, "up")

    def near(self):
        return ("ip", "netns", "exec", self.names[0])

    def mpirun(self):
        transport = ("--mca", "plm_rsh_agent", self.agent, "--mca", "btl", "tcp,self")
        # Both machines have the same cores.
        placing = ("--host", ",".join(self.addresses), "-n", "2", "--bind-to", "none")
        return (*self.near(), *MPIRUN, *transport, *placing, "-x", "ASAN_OPTIONS")

    def bytes_received(self):
        listing = launch("ip", "-n", self.names[0], "-json", "-stats", "link", "show", "cable")
        return json.loads(listing.stdout)[0]["stats64"]["rx"]["bytes"]

    def processes(self, index):
        return launch("ip", "netns", "pids", self.names[index]).stdout.split()


@pytest.fixture
def machines(tmp_path):
    if not shutil.which("ip"):
        unavailable("iproute2")
    pair = TwoMachines(tmp_path)
    if subprocess.run(["ip", "netns", "add", pair.names[0]], capture_output=True).returncode != 0:
        pytest.skip("only root may make network namespaces")
    launch("ip", "netns", "add", pair.names[1])
    try:
        if subprocess.run([*pair.near(), "true"], capture_output=True).returncode != 0:
            pytest.skip("network namespaces cannot be entered here, as in a plain chroot")
        pair.connect()
        yield pair
    finally:
        for index, name in enumerate(pair.names):
            subprocess.run(["kill", "-KILL", *pair.processes(index)], capture_output=True)
            launch("ip", "netns", "delete", name)


def test_two_machines_give_the_same_bits_over_tcp(machines, answer, sluice_binary, models):
    # The agent passes the command line through a shell.
    args = (models / "qwen3_moe", "--raw", re.sub(r"\s", "_", TEXT), *GREEDY, *SPARSE)
    split = launch(*machines.mpirun(), sluice_binary, "run", *args, "--threads", 1, "--json")
    assert bits(json.loads(split.stdout)) == bits(answer(*args))
    # Half of a row of 32 floats for each token, at the least.
    assert machines.bytes_received() > 64 * len(TEXT)


CLIENT = """
import sys, urllib.request
for line in urllib.request.urlopen(sys.argv[1], sys.argv[2].encode()):
    if line.startswith(b"data:"):
        print(line.decode(), end="", flush=True)
"""


def test_a_cut_link_ends_the_job_and_tells_the_client(machines, sluice_binary, models):
    launcher = list(map(str, machines.mpirun()))
    server = Server(
        sluice_binary, models / "qwen3", *ROOMY, "--threads", 1, env=ENV, launcher=launcher
    )
    request = (f"{server.url}/v1/completions", json.dumps(ENDLESS | {"stream": True}))
    client = subprocess.Popen(
        [*machines.near(), "python3", "-c", CLIENT, *request], stdout=subprocess.PIPE, text=True
    )
    client.stdout.readline()
    launch("ip", "-n", machines.names[1], "link", "set", "cable", "down")
    deadline = time.monotonic() + TIME_OUT + 10
    events = client.communicate(timeout=deadline - time.monotonic())[0]
    assert "heard nothing from rank 1 (far)" in events
    assert server.process.wait(deadline - time.monotonic()) != 0
    assert "heard nothing from rank 1 (far)" in server.log()
    while machines.processes(1):
        assert time.monotonic() < deadline
        time.sleep(0.1)
