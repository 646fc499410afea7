"""What a method has learned from already, so that it is not tested on those people."""

from __future__ import annotations

import dis
import gc
import inspect
from collections.abc import Iterable, Iterator
from functools import partial
from types import CodeType, ModuleType
from typing import Any

import numpy as np

DEPTH = 5  # of the search for fitted models in what a method holds


def seen_by(method: Any) -> np.ndarray:
    """The digests of all that the method, a model that it holds, or a prior has learned from."""
    parts = _reachable(method)
    records = [getattr(part, name, None) for part in parts for name in ("seen_", "prior_seen")]
    digests = [one for one in records if isinstance(one, np.ndarray) and one.dtype == np.int64]
    return np.concatenate([np.empty(0, np.int64), *digests])


def _reachable(method: Any) -> list[Any]:
    """The method, what it holds or refers to, what those hold, and so on."""
    found, level = {id(method): method}, [method]
    for _ in range(DEPTH):
        new = {id(part): part for item in level for part in _parts(item) if id(part) not in found}
        found, level = found | new, list(new.values())
    return list(found.values())


def _parts(item: Any) -> Iterable[Any]:
    """The variables that a function uses, a container's contents, or an object's attributes."""
    if inspect.isfunction(item):
        local = gc.get_referents(*item.__closure__ or (), item.__defaults__, item.__kwdefaults__)
        return [*local, *map(item.__globals__.get, _global_names(item.__code__))]
    if inspect.ismethod(item):
        return [item.__self__]
    if isinstance(item, dict | list | tuple | partial):
        return gc.get_referents(item)
    return [] if isinstance(item, type | ModuleType) else getattr(item, "__dict__", {}).values()


def _global_names(code: CodeType) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname == "LOAD_GLOBAL":
            yield step.argval
        elif isinstance(step.argval, CodeType):  # a comprehension, or an inner function
            yield from _global_names(step.argval)
