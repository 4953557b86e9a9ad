"""What `multitask` reads, and its settings."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat

from primarysite.learning.choices import Comparator
from primarysite.recipes.outlines import PaperSettings
from primarysite.units import EXPRESSION

KINDS = EXPRESSION
CACHED = False
COMPARATORS = ("linear-svm", "rbf-svm", "knn", "forest", "tree")

_ONE_OR_SEVERAL = BeforeValidator(lambda own: own if isinstance(own, list | tuple) else str(own).split(","))
_Lambda1 = Annotated[float, Field(ge=1e-8, le=1e4)]


class Settings(PaperSettings):
    FOR_FEATURES = ("kind",)

    test_fraction: float = Field(default=0.2, ge=0, le=0.9)
    kind: Literal["mrna", "lncrna", "mirna"] = "mrna"
    genes_per_type: int = Field(default=75, ge=1)
    significance: float = Field(default=0.05, gt=0, le=1)
    fold_change: float = Field(default=2, ge=1)
    panel: Literal["none", "linear-svm", "mrmr"] = "none"
    panel_genes: int = Field(default=75, ge=1)
    classifier: Literal["multitask"] | Comparator = "multitask"
    lambda1: Annotated[tuple[_Lambda1, ...], _ONE_OR_SEVERAL, Field(min_length=1)] = (1e-2, 1e-3, 1e-4)
    lambda2: Annotated[tuple[NonNegativeFloat, ...], _ONE_OR_SEVERAL, Field(min_length=1)] = (1e-3, 1e-5)
    penalty_folds: int = Field(default=10, ge=2, le=100)
    penalty_repeats: int = Field(default=1, ge=1, le=100)
