"""Pipelines that begin alike fit those steps once: a comparator differs from its recipe only at the end."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from sklearn.base import BaseEstimator

_fitted: ContextVar[dict[Hashable, Any] | None] = ContextVar("fitted", default=None)


@contextmanager
def sharing_steps() -> Iterator[None]:
    """For fits on one table of features. What each step gave stays in memory to the end."""
    token = _fitted.set({})
    try:
        yield
    finally:
        _fitted.reset(token)


@dataclass
class _Memory:
    fitted: dict[Hashable, Any]
    so_far: Hashable

    def cache(self, fit: Callable[..., Any], **_: Any) -> Callable[..., Any]:
        def once(step: BaseEstimator, *arguments: Any, **keywords: Any) -> Any:
            self.so_far = (self.so_far, repr([type(step), step.get_params()]))
            if self.so_far not in self.fitted:
                self.fitted[self.so_far] = fit(step, *arguments, **keywords)
            return self.fitted[self.so_far]

        return once


def memory_for(rows: Hashable) -> _Memory | None:
    """A `Pipeline.memory` for one fit on these rows. joblib's would hash and write out the whole matrix."""
    fitted = _fitted.get()
    return None if fitted is None else _Memory(fitted, rows)
