from collections.abc import Callable

version: str

class Error(Exception): ...
class ModelOptions: ...
class AnswerOptions: ...

# Notes and results are JSON text.
_OnText = Callable[[str], None]

class Model:
    def __init__(self, name: str, options: ModelOptions, on_note: _OnText, /) -> None: ...
    def context(self) -> int: ...
    def generate(
        self,
        prompt: str,
        options: AnswerOptions,
        on_text: _OnText | None,
        goes_on: Callable[[], bool] | None,
        /,
    ) -> str: ...
    def chat(
        self,
        turns: list[tuple[str, str]],
        options: AnswerOptions,
        on_text: _OnText | None,
        goes_on: Callable[[], bool] | None,
        /,
    ) -> str: ...

class Library:
    def __init__(self, options: ModelOptions, on_note: _OnText, /) -> None: ...
    def embed(self, texts: list[str], truncate: bool, /) -> list[list[float]]: ...
    def update(self, out: str, paths: list[str], /) -> None: ...
    def search(self, query: str, top: int, /) -> str: ...

def end_other_calls() -> None: ...
def forget_other_calls() -> None: ...
def never_destroy(native: object, /) -> None: ...
def plan(
    model: str,
    hardware: str,
    options: ModelOptions,
    on_note: _OnText,
    prompt: int,
    generate: int,
    depth: int,
    batch: int,
    /,
) -> str: ...
