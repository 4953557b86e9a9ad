"""What can be asked of the queue. The fields are the options of the command of the same name."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from primarysite.jobs.selection import Selection
from primarysite.jobs.submit import Client
from primarysite.measurements import Kind
from primarysite.models.prior import parse_prior
from primarysite_api.schemas import Number, Text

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


class TrainJob(_Strict):
    kind: Literal["train"]
    recipe: Text
    cohort: Text
    name: Text
    settings: dict[Text, Setting | list[Setting]] = Field(default={}, description="As `--set KEY=VALUE`.")

    def submit(self, client: Client) -> int:
        return client.train(self.recipe, self.cohort, self.name, self.settings)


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


JobRequest = Annotated[
    CohortJob | FeaturizeJob | TrainJob | EvaluateJob | PredictJob, Field(discriminator="kind")
]


class IngestOptions(_Strict):
    dataset: Text = Field(description="Made if it is new.")
    replace: bool = Field(default=False, description="Make the input the whole next release.")
    kind: Kind | None = None
    build: Text | None = None
    unit: Text | None = None
    panel: Text | None = None
    sex: Text | None = None
    sample: Text | None = None
    namespace: Text | None = None
    patient_pattern: Text | None = None
    derive_gene_copy_number: bool = False
