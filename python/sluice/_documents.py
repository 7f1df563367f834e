import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from . import _native
from ._lifetime import tracked
from ._options import Location, ModelOptions, check_count, filled, log_note, paths_of
from ._records import Passage


def open_library(**options: object) -> _native.Library:
    return tracked(_native.Library(filled(_native.ModelOptions(), ModelOptions, options), log_note))


class Embedder:
    """A BERT encoder; by default, sentence-transformers/all-MiniLM-L6-v2."""

    def __init__(self, name: Location | None = None, *, threads: int | None = None) -> None:
        self._library = open_library(embedder=name, threads=threads)
        self._library.embed([], False)

    def embed(self, texts: Sequence[str], *, truncate: bool = False) -> list[list[float]]:
        """A vector for each text. One that is too long for the model loses its end."""
        listed = list(texts)
        if isinstance(texts, str) or not all(isinstance(text, str) for text in listed):
            raise TypeError("embed() takes a list of str.")
        return self._library.embed(listed, truncate)


class Index:
    """A file of `sluice index`.

    With `hybrid`, which naming an encoder implies, it stores embeddings and finds meaning too.
    """

    def __init__(
        self,
        path: Location,
        *,
        hybrid: bool = False,
        embedder: Location | None = None,
        reranker: Location | None = None,
        threads: int | None = None,
    ) -> None:
        self.path = str(Path(path).absolute())
        memory = "hybrid" if hybrid or embedder or reranker else "bm25"
        self._library = open_library(
            index=path, memory=memory, embedder=embedder, reranker=reranker, threads=threads
        )

    @classmethod
    def build(
        cls,
        path: Location,
        documents: Location | Sequence[Location],
        *,
        hybrid: bool = False,
        embedder: Location | None = None,
        reranker: Location | None = None,
        threads: int | None = None,
    ) -> Self:
        """Builds or updates it, from files and folders."""
        memory = "hybrid" if hybrid or embedder or reranker else None
        library = open_library(memory=memory, embedder=embedder, threads=threads)
        library.update(os.fspath(path), paths_of(documents))
        return cls(path, hybrid=hybrid, embedder=embedder, reranker=reranker, threads=threads)

    def search(self, query: str, *, top: int = 10) -> list[Passage]:
        """The best first."""
        if not isinstance(query, str):
            raise TypeError("A query must be a str.")
        check_count("top", top, 1)
        return [Passage._from(hit) for hit in json.loads(self._library.search(query, top))]

    def __repr__(self) -> str:
        return f"sluice.Index({self.path!r})"

    def __fspath__(self) -> str:
        return self.path
