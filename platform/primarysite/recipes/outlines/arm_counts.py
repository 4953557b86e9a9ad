"""What `arm-counts` reads, and its settings."""

from typing import Literal

from pydantic import Field

from primarysite.learning.choices import Comparator
from primarysite.measurements import Kind
from primarysite.recipes.outlines import PaperSettings

KINDS = (Kind.MUTATIONS, Kind.SEGMENTS)
COMPARATORS = ("mlp", "rbf-svm", "knn")
GRID = {"max_depth": [2, 3, 4], "rounds": [400, 800]}


class Settings(PaperSettings):
    FOR_FEATURES = ("resolution",)

    resolution: Literal["arm", "cytoband"] = "arm"
    groups: Literal["none", "biological", "random"] = "none"
    classifier: Literal["xgboost"] | Comparator = "xgboost"
    rounds: int = Field(default=800, ge=1, le=10_000)
    max_depth: int = Field(default=2, ge=1, le=30)
    learning_rate: float = Field(default=0.1, gt=0, le=1)
    subsample: float = Field(default=0.8, gt=0, le=1)
    colsample_bytree: float = Field(default=0.2, gt=0, le=1)
    balanced: bool = True
