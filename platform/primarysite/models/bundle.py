"""A model as one file: a zip of `manifest.json` and the recipe's own files. It holds no pickle."""

import hashlib
import io
import zipfile
import zlib
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, NonNegativeInt

from primarysite.errors import InputError
from primarysite.recipes import recipe_named
from primarysite.recipes.contract import Classifier, Recipe

FORMAT = 1
LARGEST = 2 * 2**30
_MANIFEST = "manifest.json"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    AttributeError,
    EOFError,
    ImportError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)


_Metrics = dict[str, int | float | None]
_Intervals = dict[str, tuple[float, float]]


class Intervals(BaseModel):
    overall: _Intervals = {}
    per_type: dict[str, _Intervals] = {}


class FoldScores(BaseModel):
    seed: int = Field(ge=0, lt=2**32)
    fold: int = Field(ge=1, lt=2**31)
    chosen: dict[str, Any]
    overall: _Metrics


class Scores(BaseModel):
    overall: _Metrics
    per_type: dict[str, _Metrics]
    confusion: dict[str, dict[str, int]]
    intervals: Intervals = Intervals()
    curves: dict[str, dict[str, list[tuple[float, float] | tuple[float, float, NonNegativeInt]]]] = {}
    """By curve and type."""
    folds: list[FoldScores] = []


class Table(BaseModel):
    columns: list[str]
    rows: list[dict[str, Any]]


class Manifest(BaseModel):
    format: int = FORMAT
    name: str
    recipe: str
    features_version: int
    parameters: dict[str, Any]
    seed: int = Field(ge=0, lt=2**31)
    classes: list[str] = Field(min_length=2)
    training_samples: dict[str, int]
    libraries: dict[str, str]
    scores: dict[str, Scores]
    """By split."""
    holds_sample_values: bool = False
    analyses: dict[str, Table] = {}


class _Format(BaseModel):
    format: int


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    files: dict[str, bytes]
    sha256: str = field(default="", compare=False)
    """Of the file that it was read from."""

    @cached_property
    def recipe(self) -> Recipe:
        return recipe_named(self.manifest.recipe)

    @cached_property
    def classifier(self) -> Classifier:
        return self.recipe.load(self.files, self.manifest.classes)

    def to_bytes(self) -> bytes:
        """The same model gives the same bytes: a bare ZipInfo carries no time."""
        buffer = io.BytesIO()
        members = {_MANIFEST: self.manifest.model_dump_json(indent=1).encode(), **self.files}
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, data in members.items():
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes, name: str) -> Self:
        """`name` is for messages."""
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if sum(member.file_size for member in archive.infolist()) > LARGEST:
                    raise InputError(
                        name, f"unpacks to more than {LARGEST // 2**30} GB, which no bundle does."
                    )
                files = {member: archive.read(member) for member in archive.namelist()}
            text = files.pop(_MANIFEST)
            if _Format.model_validate_json(text).format > FORMAT:
                raise InputError(name, "was written by a later release of primarysite. Upgrade to open it.")
            bundle = cls(Manifest.model_validate_json(text), files, hashlib.sha256(data).hexdigest())
            if bundle.manifest.features_version != bundle.recipe.FEATURES_VERSION:
                raise InputError(name, "needs features that this release of primarysite does not compute.")
            _ = bundle.classifier
        except _DAMAGE as error:
            cause = str(error).partition("\n")[0]
            raise InputError(name, f"is not a model bundle, or is damaged ({cause}).") from None
        return bundle

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise InputError(
                str(path), "does not exist. `primarysite model export MODEL FILE` writes a bundle."
            )
        if path.stat().st_size > LARGEST:
            raise InputError(str(path), f"is larger than {LARGEST // 2**30} GB, which no bundle is.")
        return cls.from_bytes(path.read_bytes(), str(path))


def is_bundle(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return _MANIFEST in archive.namelist()


@cache
def starter() -> Bundle:
    """The model that ships in the package."""
    return Bundle.from_bytes(
        files(__package__).joinpath("data/starter.bundle").read_bytes(), "the starter model"
    )
