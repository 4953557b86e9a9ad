"""What `ensemble` reads, and its settings."""

from pydantic import Field

from primarysite.measurements import Kind
from primarysite.recipes.outlines import RecipeSettings

KINDS = tuple(Kind)


class Settings(RecipeSettings):
    members: int = Field(default=5, ge=1, le=30)
    units: int = Field(default=256, ge=4, le=2048)
    epochs: int = Field(default=40, ge=1, le=1000)
