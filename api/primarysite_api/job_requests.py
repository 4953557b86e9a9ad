"""What can be asked of the queue. The fields are the options of the command of the same name."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from primarysite.jobs.selection import Selection
from primarysite.jobs.submit import Client
from primarysite.measurements import Kind
from primarysite.models.prior import parse_prior
from primarysite.models.trials import Lineup, Resampling, Search
from primarysite_api.schemas import FileOptions, Number, Text

Texts = Annotated[list[Text], Field(max_length=1000)]
Setting = bool | int | float | Text


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class CohortJob(_Strict):
    kind: Literal["cohort"]
    name: Text
    datasets: Texts
    require: list[Kind] = []
    types: Texts = []
    sample_types: Texts = []
    largest: Number | None = None
    min_per_type: Number | None = None
    normals: bool = False
    label: Text = "cancer_type"
    redefine: bool = False

    def submit(self, client: Client) -> int:
        selection = Selection.parse(**self.model_dump(exclude={"kind", "name", "redefine"}))
        return client.cohort(self.name, selection, self.redefine)


class FeaturizeJob(_Strict):
    kind: Literal["featurize"]
    recipe: Text
    cohort: Text

    def submit(self, client: Client) -> int:
        return client.featurize(self.recipe, self.cohort)


class _Fitting(_Strict):
    cohort: Text
    settings: dict[Text, Setting | list[Setting]] = Field(default={}, description="As `--set KEY=VALUE`.")
    folds: Number | None = None
    hold_out: float | None = None
    repeats: Number = 1
    tune: bool = False
    grid: dict[Text, list[Setting]] = Field(default={}, description="As `--grid KEY=A,B`.")

    def resampling(self) -> Resampling:
        return Resampling.parse(self.folds, self.repeats, self.hold_out)


class TrainJob(_Fitting):
    kind: Literal["train"]
    recipe: Text
    name: Text

    def submit(self, client: Client) -> int:
        is_resampled = (self.folds, self.hold_out, self.repeats) != (None, None, 1)
        resampling, search = self.resampling() if is_resampled else None, Search(self.grid, self.tune)
        return client.train(self.recipe, self.cohort, self.name, self.settings, resampling, search)


class CompareJob(_Fitting):
    kind: Literal["compare"]
    entrants: Texts = Field(
        min_length=1, description="Each is RECIPE or MODEL, perhaps with `:KEY=VALUE,...`."
    )
    comparators: bool = False
    inputs: Texts | None = None
    seed: int = Field(default=0, ge=0, lt=2**31)

    def submit(self, client: Client) -> int:
        lineup = Lineup(
            self.entrants, self.settings, Search(self.grid, self.tune), self.comparators, self.inputs
        )
        return client.compare(lineup, self.cohort, self.resampling(), self.seed)


class AnalyseJob(_Strict):
    kind: Literal["analyse"]
    model: Text
    only: Texts = []

    def submit(self, client: Client) -> int:
        return client.analyse(self.model, self.only)


class EvaluateJob(_Strict):
    kind: Literal["evaluate"]
    model: Text
    cohort: Text

    def submit(self, client: Client) -> int:
        return client.evaluate(self.model, self.cohort)


class PredictJob(_Strict):
    kind: Literal["predict"]
    model: Text
    dataset: Text | None = None
    cohort: Text | None = None
    types: Texts = Field(default=[], description="The only types that are possible.")
    prior: Texts = Field(default=[], description="Such as LUAD=3.")

    def submit(self, client: Client) -> int:
        return client.predict(self.model, self.dataset, self.cohort, parse_prior(self.types, self.prior))


class SyncJob(_Strict):
    kind: Literal["sync"]
    source: Text

    def submit(self, client: Client) -> int:
        return client.sync(self.source)


JobRequest = Annotated[
    CohortJob | FeaturizeJob | TrainJob | CompareJob | AnalyseJob | EvaluateJob | PredictJob | SyncJob,
    Field(discriminator="kind"),
]


class IngestOptions(FileOptions):
    dataset: Text = Field(description="Made if it is new.")
    replace: bool = Field(default=False, description="Make the input the whole next release.")
    namespace: Text | None = None
    patient_pattern: Text | None = None
    derive_gene_copy_number: bool = False
    restricted: bool = Field(default=False, description="Hide a new dataset from all but the caller.")
