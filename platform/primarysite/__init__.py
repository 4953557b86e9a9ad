"""Tell which cancer a tumour is from its molecular data, and keep the evidence."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from primarysite.errors import PrimarysiteError

if TYPE_CHECKING:
    from primarysite.connection import connect
    from primarysite.frames import classify

__all__ = ["PrimarysiteError", "classify", "connect"]

_MODULES = {"classify": "frames", "connect": "connection"}


def __getattr__(name: str) -> Any:
    """They load on first use, so that the command does not wait for pandas."""
    if name not in _MODULES:
        raise AttributeError(f"module 'primarysite' has no attribute {name!r}")
    return getattr(import_module(f"primarysite.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
