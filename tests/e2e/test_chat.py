"""The chat, on a pseudo-terminal."""

import json
import os

import pexpect
import pytest

PROMPT = "\x1b[?2004h> "


@pytest.fixture
def chat(sluice_binary):
    children = []

    def start(*args):
        environment = os.environ | {"TERM": "dumb"}
        command = ["run", *map(str, args)]
        child = pexpect.spawn(
            str(sluice_binary), command, env=environment, encoding="utf-8", timeout=120
        )
        children.append(child)
        child.expect_exact(PROMPT)
        return child

    yield start
    for child in children:
        child.close(force=True)


@pytest.fixture
def endless(copy_model):
    """A model that never ends its turn."""
    folder = copy_model("llama", eos_token_id=None, max_position_embeddings=1 << 20)
    (folder / "generation_config.json").write_text('{"suppress_tokens": [2]}')
    return folder


def say(child, line):
    child.sendline(line)
    child.expect_exact(PROMPT)
    return child.before


def leave(child):
    child.sendeof()
    child.expect(pexpect.EOF)
    return child.wait()


def tokens_in(message):
    return int(message.split("The prompt has ")[1].split()[0].replace(",", ""))


def test_a_full_chat_offers_clear_and_then_starts_again(chat, endless):
    child = chat(endless, "--context", 48)
    first = say(child, "héllo")
    assert "fills the context of 48 tokens. Type /clear" in first
    assert "Type /clear" in say(child, "more")
    say(child, "/clear")
    assert say(child, "héllo") == first
    assert leave(child) == 0


def test_ctrl_c_ends_the_answer_and_keeps_the_chat(chat, endless):
    # Shows what the chat holds, by refusing with it.
    template = json.loads((endless / "tokenizer_config.json").read_text())["chat_template"]
    report = "{{ raise_exception(messages | map(attribute='role') | join('+')) }}"
    check = "{% if messages[-1].content == 'report' %}" + report + "{% endif %}"
    (endless / "chat_template.jinja").write_text(check + template)

    child = chat(endless)
    child.sendline("hello")
    child.expect(r"hello\r?\n[\s\S]{40}")
    child.sendintr()
    child.expect_exact(PROMPT)
    child.sendintr()
    child.expect_exact("Ctrl-D")
    child.expect_exact(PROMPT)
    assert "user+assistant+user" in say(child, "report")
    assert leave(child) == 0


def test_a_file_a_paste_and_a_typed_line_make_one_message(chat, models, tmp_path):
    (tmp_path / "a.txt").write_text("0123456789")
    bare = tokens_in(say(chat(models / "llama", "--context", 40), "x" * 50))
    child = chat(models / "llama", "--context", 40, "--file", tmp_path / "a.txt")
    keys = "x" * 50 + "\x1b[200~a\r\tb\x1b[201~" + "\x1b\rc\td"
    assert tokens_in(say(child, keys)) == bare + len("0123456789\n\n" + "a\n\tb" + "\nc\td")
