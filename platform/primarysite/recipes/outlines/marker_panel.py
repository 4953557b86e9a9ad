"""What `marker-panel` reads, and its settings."""

from typing import Literal, get_args

from pydantic import Field, PositiveInt

from primarysite.recipes.outlines import PROFILE_KINDS, ProfileSettings

KINDS = PROFILE_KINDS
CACHED = False
Classifier = Literal["linear-svm", "lasso", "forest", "knn", "tree", "mlp", "naive-bayes", "lda"]
COMPARATORS = get_args(Classifier)[1:]
GRID = {"markers": [50, 100, 200, 500, 1000, 2000]}
TUNED_BY = "accuracy"


class Settings(ProfileSettings):
    classifier: Classifier = "linear-svm"
    test_fraction: float = Field(default=0.2, ge=0, le=0.9)
    most_missing: float = Field(default=0.3, ge=0, lt=1)
    neighbours: int = Field(default=5, ge=1, le=100)
    fdr: float = Field(default=0.01, gt=0, le=1)
    f_weight: float = Field(default=1, gt=0, le=1)
    distance_weight: float = Field(default=1, gt=0, le=1)
    markers: PositiveInt | Literal["all"] = 1000
    """With `all` there is no test and no ranking: the paper's comparison of whole profiles."""
    variance: float = Field(default=0.95, gt=0, le=1)
    """With 1 there is no PCA."""
