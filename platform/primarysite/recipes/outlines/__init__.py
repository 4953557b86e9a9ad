"""Each recipe's typed settings and what it reads, with the bases of those settings.

Nothing here imports a numerical library, which would take a command longer than all else that it does.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from primarysite.errors import PrimarysiteError
from primarysite.measurements import Kind

PROFILE_KINDS = (Kind.METHYLATION, Kind.MRNA, Kind.LNCRNA, Kind.MIRNA)


class RecipeSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    FOR_FEATURES: ClassVar[tuple[str, ...]] = ()
    """The settings that `Recipe.features` takes as keywords."""

    seed: int = Field(default=0, ge=0, lt=2**31)
    test_fraction: float = Field(default=0.3, ge=0, le=0.9)

    @classmethod
    def for_features(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """From a model's stored settings, whatever others they hold. One that they lack has its default."""
        settings = cls.parse({name: values[name] for name in cls.FOR_FEATURES if name in values})
        return {name: getattr(settings, name) for name in cls.FOR_FEATURES}

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            faults = "; ".join(
                ": ".join([*map(str, fault["loc"][:1]), fault["msg"].lower()]) for fault in error.errors()
            )
            known = ", ".join(f"{name}={field.default}" for name, field in cls.model_fields.items())
            raise PrimarysiteError(
                f"Bad setting. {faults}. The settings and defaults are: {known}."
            ) from None


class PaperSettings(RecipeSettings):
    classifier: str
    """A recipe narrows this to its own classifier's name and `Comparator`, with a default."""
    calibration_fraction: float = Field(default=0.25, ge=0, le=0.5)
    """The training patients that a first fit leaves out. With 0 there is none, and no call is confident."""


class ProfileSettings(PaperSettings):
    FOR_FEATURES: ClassVar[tuple[str, ...]] = ("kind",)

    kind: Literal["methylation", "mrna", "lncrna", "mirna"] = "methylation"
