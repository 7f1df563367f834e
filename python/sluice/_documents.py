import json
import os
from collections.abc import Sequence
from typing import Self

from . import _native
from ._options import Location, ModelOptions, filled, listed, log_note
from ._records import Passage


def open_library(**options: object) -> _native.Library:
    return _native.Library(filled(_native.ModelOptions(), ModelOptions, options), log_note)


class Embedder:
    """A BERT encoder; by default, sentence-transformers/all-MiniLM-L6-v2."""

    def __init__(self, name: Location | None = None, *, threads: int | None = None) -> None:
        self._library = open_library(embedder=name, threads=threads)
        self._library.embed([])

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """A vector for each text. One that is too long for the model loses its end."""
        if isinstance(texts, str):
            raise TypeError("embed() takes a list of texts.")
        return self._library.embed(list(texts))


class Index:
    """A file of `sluice index`. With `hybrid` it finds meaning too, and stores embeddings."""

    def __init__(
        self,
        path: Location,
        *,
        hybrid: bool = False,
        embedder: Location | None = None,
        reranker: Location | None = None,
    ) -> None:
        self.path = os.fspath(path)
        memory = "hybrid" if hybrid else "bm25"
        self._library = open_library(
            index=path, memory=memory, embedder=embedder, reranker=reranker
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
    ) -> Self:
        """Builds or updates it, from files and folders."""
        library = open_library(memory="hybrid" if hybrid else None, embedder=embedder)
        library.update(os.fspath(path), listed(documents))
        return cls(path, hybrid=hybrid, embedder=embedder, reranker=reranker)

    def search(self, query: str, *, top: int = 10) -> list[Passage]:
        """The best first."""
        if top < 1:
            raise ValueError("top must be at least 1.")
        return [Passage._from(hit) for hit in json.loads(self._library.search(query, top))]

    def __fspath__(self) -> str:
        return self.path
