"""Keeps the end of the program, and a fork, safe for the threads of native objects."""

import atexit
import os
import weakref
from typing import TypeVar

from . import _native

Threaded = TypeVar("Threaded", _native.Model, _native.Library)

_living: weakref.WeakSet[object] = weakref.WeakSet()


def tracked(native: Threaded) -> Threaded:
    _living.add(native)
    return native


def _disown_inherited() -> None:
    _native.forget_other_calls()
    # A destructor would wait for threads that only the parent has.
    for native in _living:
        _native.never_destroy(native)


atexit.register(_native.end_other_calls)
os.register_at_fork(after_in_child=_disown_inherited)
