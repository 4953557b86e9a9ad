"""The settings that every type of source has. Each is the command's option of the same name."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, field_validator

from primarysite.errors import PrimarysiteError
from primarysite.formats.options import ReadOptions
from primarysite.wording import quoted


def like(pattern: str, example: str, upper: bool = False) -> AfterValidator:
    """These names go into URLs."""

    def check(name: str) -> str:
        name = name.upper() if upper else name
        if not re.fullmatch(pattern, name, re.ASCII) or ".." in name:
            raise ValueError(f"{quoted(name)} does not look like {example}")
        return name

    return AfterValidator(check)


def _plain_url(url: str) -> str:
    parts = urlsplit(url)
    if (
        parts.scheme not in ("http", "https")
        or not parts.hostname
        or parts.port == 0
        or re.search(r"\s", url)
    ):
        raise ValueError("it must look like https://host/path")
    if parts.username or parts.query or parts.fragment:
        raise ValueError("it may hold no password or query, since analysts can see it")
    return url.rstrip("/")


class SourceSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    max_removal: float = Field(default=0.25, ge=0, le=1)
    build: str | None = None
    unit: str | None = None
    panel: str | None = None
    namespace: Annotated[str, like(r"[^\W_][\w.-]{0,62}", "a name")] | None = None
    patient_pattern: str | None = None

    @field_validator("patient_pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(str(error)) from None
        return pattern

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        try:
            settings = cls(**values)
        except ValidationError as error:
            raise PrimarysiteError(" ".join(map(_in_words, error.errors()))) from None
        settings.read_options()
        return settings

    def read_options(self) -> ReadOptions:
        return ReadOptions.parse(None, self.build, self.unit, self.panel)


class RemoteSettings(SourceSettings):
    base_url: Annotated[str, AfterValidator(_plain_url)] | None = None
    rate: float | None = Field(default=None, ge=0.01)


def _in_words(fault: Mapping[str, Any]) -> str:
    cause = fault["msg"].removeprefix("Value error, ")
    if not fault["loc"]:
        return f"{cause}."
    option = f"--{fault['loc'][0]}".replace("_", "-")
    return {
        "missing": f"This type of source needs {option}.",
        "extra_forbidden": f"This type of source takes no {option}.",
    }.get(fault["type"], f"{option}: {cause}.")
