"""What `gene-copy-number` reads, and its settings."""

from typing import Literal

from pydantic import Field

from primarysite.learning.choices import Comparator
from primarysite.measurements import Kind
from primarysite.recipes.outlines import PaperSettings

KINDS = (Kind.GENE_COPY_NUMBER,)
CACHED = False
COMPARATORS = ("knn", "naive-bayes", "linear-svm", "adaboost")
GRID = {"max_depth": [3, 6, 9], "reg_lambda": [0.3, 1.0]}
TUNED_BY = "accuracy"


class Settings(PaperSettings):
    genes: int = Field(default=300, ge=1, le=100_000)
    trees: int = Field(default=100, ge=1, le=10_000)
    elimination_step: float = Field(default=0.8, ge=0.01, lt=1)
    pca: bool = True
    oversample: bool = False
    classifier: Literal["xgboost"] | Comparator = "xgboost"
    rounds: int = Field(default=100, ge=1, le=10_000)
    max_depth: int = Field(default=9, ge=1, le=30)
    learning_rate: float = Field(default=0.1, gt=0, le=1)
    reg_lambda: float = Field(default=0.3, ge=0)
    max_bin: int = Field(default=32, ge=2, le=1024)
