import json
import os
import queue
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Future
from typing import Unpack

from . import _native
from ._lifetime import tracked
from ._options import AnswerOptions, Location, ModelOptions, filled, log_note
from ._records import Answer, Passage

Messages = str | Sequence[Mapping[str, str]]
Run = Callable[[Callable[[str], None] | None, Callable[[], bool] | None], Answer]


class Stream:
    """The text of an answer as it is written. Leaving the loop over it ends the answer."""

    def __init__(self, run: Run) -> None:
        self._run: Run | None = run
        self._answer: Future[Answer] = Future()

    @property
    def answer(self) -> Answer:
        """All of it, once the loop has ended."""
        if not self._answer.done():
            raise RuntimeError("A stream has its answer only after a loop over it has ended.")
        return self._answer.result()

    def __iter__(self) -> Iterator[str]:
        if self._run is None:
            raise RuntimeError("A stream can be read only once.")
        run, self._run = self._run, None
        return self._pieces(run)

    def _pieces(self, run: Run) -> Generator[str, None, None]:
        pieces: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        left = threading.Event()

        def write() -> None:
            try:
                self._answer.set_result(run(pieces.put, lambda: not left.is_set()))
            except BaseException as error:  # The reader raises it.
                self._answer.set_exception(error)
            pieces.put(None)

        writer = threading.Thread(target=write, daemon=True)
        writer.start()
        try:
            yield from iter(pieces.get, None)
        finally:
            left.set()
            if not sys.is_finalizing():
                writer.join()
        self._answer.result()


class Model:
    """A Hub name (org/name, or org/name:Q4_K_M), a folder or a .gguf file, downloaded and loaded.

    Threads may share one, and take turns.
    """

    def __init__(self, name: Location, **options: Unpack[ModelOptions]) -> None:
        if options.get("index") and not options.get("memory"):
            options["memory"] = "auto"
        native = filled(_native.ModelOptions(), ModelOptions, options)
        self._name = os.fspath(name)
        self._model = tracked(_native.Model(self._name, native, log_note))
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return f"sluice.Model({self._name!r})"

    @property
    def context(self) -> int:
        """The most tokens that a prompt and its answer may have together."""
        return self._model.context()

    def generate(self, prompt: str, **options: Unpack[AnswerOptions]) -> Answer:
        """Continues raw text."""
        return self._prepared(prompt, True, options)(None, None)

    def chat(self, messages: Messages, **options: Unpack[AnswerOptions]) -> Answer:
        """Answers a question, or the last of messages that each have a role and a content."""
        return self._prepared(messages, False, options)(None, None)

    def stream(
        self, messages: Messages, *, raw: bool = False, **options: Unpack[AnswerOptions]
    ) -> Stream:
        """As chat(), or with `raw` as generate()."""
        return Stream(self._prepared(messages, raw, options))

    def _prepared(self, prompt: Messages, raw: bool, options: AnswerOptions) -> Run:
        native = filled(_native.AnswerOptions(), AnswerOptions, options)
        if raw and not isinstance(prompt, str):
            raise TypeError("A raw prompt must be a str. For messages, use chat().")
        turns = turns_of(prompt)

        def run(
            on_text: Callable[[str], None] | None, goes_on: Callable[[], bool] | None
        ) -> Answer:
            while not self._lock.acquire(timeout=0.05):
                if goes_on and not goes_on():
                    raise CancelledError("The stream was left before its turn came.")
            try:
                record = json.loads(
                    self._model.generate(turns[0][1], native, on_text, goes_on)
                    if raw
                    else self._model.chat(turns, native, on_text, goes_on)
                )
            finally:
                self._lock.release()
            return Answer._from(
                record | {"sources": [Passage._from(one) for one in record["sources"]]}
            )

        return run


def turns_of(messages: Messages) -> list[tuple[str, str]]:
    turns = []
    for message in (
        [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
    ):
        if not isinstance(message, Mapping) or not all(
            isinstance(message.get(key), str) for key in ("role", "content")
        ):
            raise TypeError('Each message must be like {"role": "user", "content": "Hello"}.')
        # A lone surrogate gets Python's own error, which says where it is.
        message["content"].encode()
        turns.append((message["role"], message["content"]))
    if not turns:
        raise ValueError("A chat needs at least one message.")
    return turns
