"""Runs language models over long inputs, on the hardware that you own."""

try:
    from . import _native
except ImportError as error:
    from sluice_launcher import missing_libraries

    raise ImportError(missing_libraries() or str(error)) from error

from ._documents import Embedder, Index
from ._model import Model, Stream
from ._options import AnswerOptions, ModelOptions
from ._planner import plan
from ._records import Answer, Passage, Plan

Error = _native.Error
Error.__module__ = __name__
__version__ = _native.version

__all__ = [
    "Answer",
    "AnswerOptions",
    "Embedder",
    "Error",
    "Index",
    "Model",
    "ModelOptions",
    "Passage",
    "Plan",
    "Stream",
    "plan",
]
