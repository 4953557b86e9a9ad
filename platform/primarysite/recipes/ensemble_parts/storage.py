"""A tree of dataclasses as JSON and NumPy arrays. Annotations say what to rebuild, never the files."""

import io
import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

Model = TypeVar("Model")

_STATE = "state.json"


def to_files(model: object) -> dict[str, bytes]:
    files: dict[str, bytes] = {}

    def plain(value: Any) -> Any:
        if is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in fields(value)}
        buffer = io.BytesIO()
        np.save(buffer, value, allow_pickle=False)
        name = f"arrays/{len(files)}.npy"
        files[name] = buffer.getvalue()
        return name

    state = json.dumps(model, default=plain).encode()
    return {_STATE: state, **files}


def from_files(kind: type[Model], files: Mapping[str, bytes]) -> Model:
    def rebuilt(hint: Any, value: Any) -> Any:
        origin, inner = get_origin(hint), get_args(hint)
        if origin in (UnionType, Union):
            return None if value is None else rebuilt(inner[0], value)
        if origin is list:
            return (
                list(value)
                if inner[0] in (str, int, float, bool)
                else [rebuilt(inner[0], item) for item in value]
            )
        if origin is dict:
            return {key: rebuilt(inner[1], item) for key, item in dict(value).items()}
        if origin is not None:
            return np.lib.format.read_array(io.BytesIO(files[value]), allow_pickle=False)
        if isinstance(hint, type) and is_dataclass(hint):
            # A field that a bundle lacks takes its default, if it has one.
            hints = get_type_hints(hint)
            return hint(**{name: rebuilt(own, value[name]) for name, own in hints.items() if name in value})
        return hint(value)

    model: Model = rebuilt(kind, json.loads(files[_STATE]))
    return model
