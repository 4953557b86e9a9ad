"""Fitted estimators as bytes, in skops's layout: a zip of arrays and a tree of JSON.

skops writes it. It is read here, so that a stranger's bytes can name only listed classes, scikit-learn's are
rebuilt for the release at hand, and classifying does not import all of scikit-learn.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from primarysite.learning import revival

LARGEST = 2 * 2**30

_SCHEMA = "schema.json"
_CONTAINERS = {"ListNode": list, "TupleNode": tuple, "SetNode": set}
_BUFFERS = {"BytesNode": bytes, "BytearrayNode": bytearray}
_KEYS = {"str": str, "int": int, "float": float}


def to_bytes(model: object, also: Collection[type] = ()) -> bytes:
    """Refuses now what could not be loaded later."""
    import skops.io  # Slow to import.

    data = _reproducible(skops.io.dumps(model))
    from_bytes(data, also)
    return data


def from_bytes(data: bytes, also: Collection[type] = ()) -> Any:
    """`also` are classes that the calling code trusts besides this package's and `revival`'s."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST:
            raise ValueError("its estimator unpacks to more than any does")
        trusted = {(own.__module__, own.__name__): own for own in also}
        model = _Reader(archive, trusted).value(json.loads(archive.read(_SCHEMA)))
    for part in parts_of(model):
        revival.check_indices(part)
    return model


@dataclass(frozen=True)
class _Reader:
    archive: zipfile.ZipFile
    trusted: dict[tuple[str, str], Any]

    def value(self, node: dict[str, Any]) -> Any:
        loader, content = node["__loader__"], node.get("content", {})
        module, name = node["__module__"], node["__class__"]
        trusted: Any = self.trusted.get((module, name))
        match loader:
            case "JsonNode":
                return json.loads(content)
            case "DictNode" if trusted or module == "builtins":
                keys = map(_key, node["key_types"]["content"], content)
                return (trusted or dict)(zip(keys, map(self.value, content.values()), strict=True))
            case "TupleNode" if hasattr(trusted, "_fields"):
                return trusted(*map(self.value, content))
            case _ if loader in _CONTAINERS and (trusted or module == "builtins"):
                return (trusted or _CONTAINERS[loader])(map(self.value, content))
            case _ if loader in _BUFFERS:
                return _BUFFERS[loader](self.archive.read(node["file"]))
            case "NdArrayNode" if node["type"] == "json":
                rows = list(map(self.value, content))
                return np.array(rows, object) if self.value(node["shape"])[1:] else np.fromiter(rows, object)
            case "NdArrayNode":
                array = np.lib.format.read_array(self._file(node), allow_pickle=False)
                return array if name == "ndarray" else array[()]
            case "DTypeNode":
                return self.value(content).dtype
            case "TypeNode" if module == "numpy" and name in np.sctypeDict:
                return np.sctypeDict[name]
            case "SparseMatrixNode":
                return sparse.load_npz(self._file(node))
            case "RandomStateNode":
                (generator := np.random.RandomState()).set_state(self.value(content))
                return generator
            case "TreeNode":
                return revival.tree(self.value(node["__reduce__"]["args"]), self.value(content))
            case "ObjectNode" if module.startswith("sklearn.") and name in revival.PACKAGES:
                return revival.estimator(name, self._state(content))
            case "ObjectNode" if kind := trusted or _own_estimator(module, name):
                instance = kind.__new__(kind)
                getattr(instance, "__setstate__", vars(instance).update)(self._state(content))
                return instance
        raise ValueError(f"it holds {module}.{name}, which a model may not")

    def _state(self, content: dict[str, Any]) -> Any:
        return (self.value(content) if content else None) or {}

    def _file(self, node: dict[str, Any]) -> io.BytesIO:
        return io.BytesIO(self.archive.read(node["file"]))


def _key(kind: dict[str, str], text: str) -> Any:
    """JSON made it text."""
    name = kind["__class__"]
    return text == "true" if name == "bool" else (_KEYS.get(name) or np.sctypeDict[name])(text)


def _own_estimator(module: str, name: str) -> Any:
    if module.rpartition(".")[0] != __package__ or not find_spec(module):
        return None
    own = getattr(import_module(module), name, None)
    return (
        own if isinstance(own, type) and issubclass(own, BaseEstimator) and own.__module__ == module else None
    )


def holds_sample_values(model: object) -> bool:
    return any(
        type(part).__name__ in revival.HOLD_SAMPLES or getattr(part, "holds_sample_values", False)
        for part in parts_of(model)
    )


def parts_of(model: object) -> Iterator[Any]:
    """The object and all that it holds, each once."""
    waiting, seen = [model], set()
    while waiting:
        if isinstance(part := waiting.pop(), str | int | float) or id(part) in seen:
            continue
        seen.add(id(part))
        yield part
        if isinstance(part, list | tuple | set):
            waiting += part
        elif isinstance(part, np.ndarray):
            waiting += part.ravel().tolist() if part.dtype == object else []
        elif not isinstance(part, type):
            waiting += (part if isinstance(part, dict) else getattr(part, "__dict__", {})).values()


def _reproducible(data: bytes) -> bytes:
    """The same model must give the same bytes, and skops writes the time and each object's address."""
    members: dict[str, bytes] = {}

    def renamed(node: dict[str, Any]) -> dict[str, Any]:
        if "__loader__" in node:
            node.pop("__id__", None)
            if "file" in node:
                content = _without_padding(archive.read(node["file"]))
                node["file"] = hashlib.sha256(content).hexdigest()[:32]
                members[node["file"]] = content
        return node

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members[_SCHEMA] = json.dumps(json.loads(archive.read(_SCHEMA), object_hook=renamed)).encode()
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def _without_padding(content: bytes) -> bytes:
    """Between a tree's nodes lies whatever was in memory."""
    if not content.startswith(b"\x93NUMPY") or b"'left_child'" not in content[:128]:
        return content
    nodes = np.load(io.BytesIO(content))
    clean = np.zeros(nodes.shape, nodes.dtype)
    for name in nodes.dtype.names:
        clean[name] = nodes[name]
    return content[: -clean.nbytes] + clean.tobytes()
