"""Files that appear whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def whole_or_not(path: Path, is_private: bool = False) -> Iterator[Path]:
    """Gives a hidden draft with the same ending, which takes the path's place once it is on the disk."""
    draft = path.with_name(f".{path.stem[:50]}.{secrets.token_hex(4)}.partial{path.suffix[:20]}")
    draft.touch(0o600 if is_private else 0o666, exist_ok=False)
    try:
        yield draft
        _sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    _sync(path.parent)


def write_private(path: Path, text: str) -> None:
    with whole_or_not(path, is_private=True) as draft:
        draft.write_text(text)


def _sync(path: Path) -> None:
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
