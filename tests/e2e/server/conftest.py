import pytest

import scripted
from serving import ROOMY, Server


@pytest.fixture
def serve(sluice_binary):
    servers = []

    def start(*args, **kwargs):
        servers.append(Server(sluice_binary, *args, **kwargs))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture(scope="module")
def server(sluice_binary, models):
    """A tiny model with random weights, shared by a file's tests."""
    started = Server(sluice_binary, models / "qwen3", *ROOMY)
    yield started
    started.stop()


@pytest.fixture
def saying(serve, tmp_path):
    """Serves a model that says the script."""
    return lambda script, *flags, calls="tagged": serve(
        scripted.build(tmp_path / "model", script, calls), *flags
    )


@pytest.fixture
def babbling(serve, copy_model):
    """Serves random weights with a template that knows tools, so only a grammar makes sense."""

    def start(calls="tagged"):
        folder = copy_model("qwen3", max_position_embeddings=8192)
        (folder / "chat_template.jinja").write_text(scripted.template(calls))
        return serve(folder)

    return start
