"""A Hugging Face Hub on 127.0.0.1 that records its requests and can be told to misbehave."""

import hashlib
import json
import re
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

MODELS = Path(__file__).parents[1] / "data" / "models"
REPO = "org/tiny"
WEIGHTS = "model.safetensors"
PROMPT = ("--raw", "hi", "--max-tokens", "1")


def model_files(folder="llama"):
    paths = (MODELS / folder).iterdir()
    return {path.name: path.read_bytes() for path in paths if path.name != "expected.json"}


def is_large(name):
    return name.endswith((".safetensors", ".gguf"))


def etag_of(name, data):
    if is_large(name):
        return hashlib.sha256(data).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


@dataclass
class Request:
    kind: str  # "list", "head", "redirect", "peek" (a closed range) or "download"
    file: str
    revision: str
    range: str | None
    token: str | None
    at_store: bool
    sent: int = 0


@dataclass
class Fault:
    """Changes the replies to the next `times` requests of one kind, or of any."""

    kind: str | None = None
    file: str | None = None
    times: int = 10**9
    status: int | None = None
    headers: dict = field(default_factory=dict)
    body: bytes | None = None
    ignore_range: bool = False
    cut_after: int | None = None  # bytes of the body; -1 cuts before the status line
    stall: bool = False  # at the cut, wait for `release` and then send the rest


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(OSError):
            super().handle()

    def do_GET(self):
        hub = self.server.hub
        path = unquote(urlsplit(self.path).path)
        route, repo, revision, file = parse_path(path)
        wanted = self.headers["Range"]
        if route == "list":
            kind = "list"
        elif self.command == "HEAD":
            kind = "head"
        elif route == "resolve":
            kind = "redirect"
        else:
            kind = "peek" if wanted and not wanted.endswith("-") else "download"
        at_store = self.server is hub.store
        request = Request(kind, file, revision, wanted, self.headers["Authorization"], at_store)
        fault = hub.record(request)
        if fault.status:
            status, headers, body = fault.status, {}, b""
        else:
            status, headers, body = hub.answer(route, repo, revision, file)
        body = body if fault.body is None else fault.body
        if status == 200 and wanted and not fault.ignore_range:
            first, last = wanted.removeprefix("bytes=").split("-")
            first, last = int(first), int(last or len(body) - 1)
            headers["Content-Range"] = f"bytes {first}-{last}/{len(body)}"
            status, body = 206, body[first : last + 1]
        self.reply(request, fault, status, {"Content-Length": len(body)} | headers, body)

    do_HEAD = do_GET

    def reply(self, request, fault, status, headers, body):
        if fault.cut_after == -1 and not self.survives_cut(fault):
            return
        self.send_response(status)
        for name, value in (headers | fault.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "HEAD":
            return
        if fault.cut_after is not None and 0 <= fault.cut_after < len(body):
            self.send_body(request, body[: fault.cut_after])
            body = body[fault.cut_after :] if self.survives_cut(fault) else b""
        self.send_body(request, body)

    def send_body(self, request, body):
        for start in range(0, len(body), 1 << 16):
            request.sent += self.wfile.write(body[start : start + (1 << 16)])

    def survives_cut(self, fault):
        self.close_connection = True
        if fault.stall:
            self.server.hub.stalled.set()
            self.server.hub.release.wait()
        return fault.stall


def parse_path(path):
    """Returns the route, the repository, the revision and the file."""
    if match := re.fullmatch(r"/api/models/([^/]+/[^/]+)/revision/([^/]+)", path):
        return "list", *match.groups(), ""
    if match := re.fullmatch(r"/bytes/([^/]+/[^/]+)/([^/]+)/(.+)", path):
        return "bytes", *match.groups()
    if match := re.fullmatch(r"/([^/]+/[^/]+)/resolve/([^/]+)/(.+)", path):
        return "resolve", *match.groups()
    return "unknown", "", "", ""


class FakeHub:
    """Serves one repository. Like the real Hub, it redirects small files to another path of its
    own, and large ones to a store: here a second port."""

    def __init__(self, home, tls=None):
        self.commits = {}
        self.main = None
        self.requests = []
        self.faults = []
        self.on_request = lambda request: None
        self.stalled = threading.Event()
        self.release = threading.Event()
        self.mutex = threading.Lock()
        self.front, self.url = self.listen(tls)
        self.store, self.store_url = self.listen(tls)
        # Bound but not listening: it refuses connections, and nothing else can take the port.
        self.dead = socket.socket()
        self.dead.bind(("127.0.0.1", 0))
        self.dead_url = f"http://127.0.0.1:{self.dead.getsockname()[1]}"
        self.cache = home / "hub"
        self.folder = self.cache / "models--org--tiny"
        unset = """HUGGINGFACE_HUB_CACHE HF_TOKEN HUGGING_FACE_HUB_TOKEN HF_HUB_OFFLINE
            TRANSFORMERS_OFFLINE REQUESTS_CA_BUNDLE CURL_CA_BUNDLE NO_PROXY"""
        self.env = dict.fromkeys(unset.split(), "") | {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(home),
            "HF_HUB_CACHE": str(self.cache),
            "HF_TOKEN_PATH": str(home / "token"),
            "HF_HUB_DOWNLOAD_TIMEOUT": "60",
            "no_proxy": "127.0.0.1",
        }
        self.unplugged = self.env | {"HF_ENDPOINT": self.dead_url}

    def listen(self, tls):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.hub = self
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        return server, f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.release.set()
        self.dead.close()
        for server in (self.front, self.store):
            server.shutdown()
            server.server_close()

    def publish(self, files):
        """Makes `files` the newest commit, and returns where its snapshot belongs."""
        self.main = hashlib.sha1(b"%d" % len(self.commits)).hexdigest()
        self.commits[self.main] = {
            name: (data, etag_of(name, data)) for name, data in files.items()
        }
        return self.folder / "snapshots" / self.main

    def fault(self, kind=None, file=None, **changes):
        self.faults.append(Fault(kind, file, **changes))

    def seen(self, kind, file=None):
        return [r for r in self.requests if r.kind == kind and file in (None, r.file)]

    def downloaded_weights(self):
        return sorted(r.file for r in self.seen("download") if is_large(r.file))

    def record(self, request):
        with self.mutex:
            self.requests.append(request)
            self.on_request(request)
            for fault in self.faults:
                fits = fault.kind in (None, request.kind) and fault.file in (None, request.file)
                if fits and fault.times > 0:
                    fault.times -= 1
                    return fault
        return Fault()

    def answer(self, route, repo, revision, file):
        commit = self.main if revision == "main" else revision
        if repo != REPO:
            return 401, {"X-Error-Code": "RepoNotFound"}, b""
        if commit not in self.commits:
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        files = self.commits[commit]
        if route == "list":
            siblings = [{"rfilename": name} for name in files]
            return 200, {}, json.dumps({"id": repo, "sha": commit, "siblings": siblings}).encode()
        headers = {"X-Repo-Commit": commit}
        if file not in files:
            return 404, headers | {"X-Error-Code": "EntryNotFound"}, b"Entry not found"
        data, etag = files[file]
        if route == "bytes" and is_large(file):
            return 200, {"ETag": '"the-store-has-its-own"'}, data
        if route == "bytes":
            return 200, headers | {"ETag": f'W/"{etag}"'}, data
        location = f"/bytes/{repo}/{commit}/{quote(file)}"
        if not is_large(file):
            return 307, headers | {"Location": location}, b"Redirecting"
        headers |= {"X-Linked-Etag": f'"{etag}"', "X-Linked-Size": len(data)}
        return 302, headers | {"Location": self.store_url + location}, b"Found"
