"""What `hierarchy` reads, and its settings."""

from typing import Literal

from pydantic import Field

from primarysite.recipes.outlines import PROFILE_KINDS, ProfileSettings

KINDS = PROFILE_KINDS
CACHED = False
COMPARATORS = ("flat",)
GRID = {"trees": [50, 100, 200, 400]}
TUNED_BY = "accuracy"


class Settings(ProfileSettings):
    classifier: Literal["two-tiers", "flat"] = "two-tiers"
    test_fraction: float = Field(default=0.2, ge=0, le=0.9)
    most_missing: float = Field(default=0, ge=0, lt=1)
    sex_chromosomes: bool = False
    variable_share: float = Field(default=0.01, gt=0, le=1)
    groups: int = Field(default=0, ge=0)
    """With 0 the silhouette chooses."""
    anova_alpha: float = Field(default=0.5, gt=0, le=1)
    tukey_alpha: float = Field(default=0.01, ge=1e-6, lt=1)
    beta_difference: float = Field(default=0.2, gt=0, lt=1)
    log2_fold_change: float = Field(default=1, gt=0)
    fewest_markers: int = Field(default=50, ge=1)
    boruta_rounds: int = Field(default=12, ge=0, le=1000)
    boruta_samples: int = Field(default=500, ge=20)
    trees: int = Field(default=200, ge=1, le=5000)
    balanced: bool = False
