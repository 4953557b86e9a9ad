"""What the routes take and give. Items have the columns of the `analytics` view of the same name."""

from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from primarysite.formats.options import ReadOptions
from primarysite.measurements import Kind

Item = TypeVar("Item")
Text = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]
Number = Annotated[int, Field(ge=1, lt=2**31)]
Status = Literal["confident", "uncertain", "unclassifiable"]
JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Paging(BaseModel):
    """A misspelt filter is refused: ignoring it would return the wrong rows."""

    model_config = ConfigDict(extra="forbid")

    limit: int = Field(default=100, ge=1, le=10_000)
    cursor: str | None = Field(default=None, max_length=4000, description="`next_cursor` of the page before.")


class CohortFilter(Paging):
    cohort: Text | None = None


class SampleFilter(Paging):
    dataset: Text | None = None
    sample_id: Text | None = None
    patient_id: Text | None = None
    cancer_type: Text | None = None
    sample_type: Text | None = None
    is_tumour: bool | None = None
    sex: Literal["female", "male"] | None = None


class ModelFilter(Paging):
    model: Text | None = Field(default=None, description="`NAME` for all its versions, or `NAME@3`.")
    version: Number | None = None
    is_promoted: bool | None = None


class VersionFilter(ModelFilter):
    recipe: Text | None = None
    cohort: Text | None = None


class PredictionFilter(ModelFilter):
    dataset: Text | None = None
    sample_id: Text | None = None
    cancer_type: Text | None = None
    status: Status | None = None
    trained_on_patient: bool | None = None


class ReleaseFilter(Paging):
    dataset: Text | None = None
    is_current: bool | None = None


class JobFilter(Paging):
    id: Number | None = None
    kind: Text | None = None
    state: JobState | None = None


class FileOptions(BaseModel):
    """What the files do not say."""

    model_config = ConfigDict(extra="forbid")

    kind: Kind | None = None
    build: Text | None = None
    unit: Text | None = None
    panel: Text | None = None
    sex: Text | None = None
    sample: Text | None = None

    def read_options(self) -> ReadOptions:
        return ReadOptions.parse(self.kind, self.build, self.unit, self.panel, self.sex, self.sample)


class ClassifyOptions(FileOptions):
    """As the options of `primarysite classify`."""

    model: Text | None = Field(default=None, description="A stored model; by default the starter model.")
    types: list[Text] = Field(default=[], description="The only types that are possible.")
    prior: list[Text] = Field(default=[], description="Such as LUAD=3.")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_cursor: str | None = Field(description="Null on the last page.")


class Fault(BaseModel):
    detail: str


def faults(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """As a route's `responses`."""
    return {status: {"model": Fault} for status in statuses}


class Cohort(BaseModel):
    cohort: str
    snapshot: int
    samples: int
    types: int
    selection: dict[str, Any]
    releases: dict[str, int]
    created_at: datetime


class Composition(BaseModel):
    """Samples by the value of each facet."""

    cohort: str
    snapshot: int
    samples: int
    cancer_type: dict[str, int]
    sample_type: dict[str, int]
    sex: dict[str, int]
    kinds: dict[str, int]
    dataset: dict[str, int]


class Sample(BaseModel):
    dataset: str
    sample_id: str
    patient_id: str
    patient_key: str
    cancer_type: str | None
    sample_type: str | None
    is_tumour: bool
    sex: str | None
    age: float | None
    attributes: dict[str, Any]


class ModelVersion(BaseModel):
    model: str
    version: int
    is_promoted: bool
    recipe: str
    cohort: str | None
    snapshot: int | None
    seed: int
    parameters: dict[str, Any]
    classes: list[str]
    libraries: dict[str, str]
    bundle_sha256: str
    is_withdrawn: bool = Field(
        description="It held the values of a patient who was erased, and cannot be used."
    )
    metrics: dict[str, dict[str, float | None]] = Field(description="By split.")
    created_at: datetime


class Prediction(BaseModel):
    id: int
    dataset: str
    release: int
    sample_id: str
    model: str
    version: int
    is_promoted: bool
    cancer_type: str | None
    probability: float | None
    status: Status
    reason: str | None
    trained_on_patient: bool | None
    probabilities: dict[str, float]
    prediction_set: list[str]
    warnings: list[str]
    organ: str | None
    organ_probability: float | None
    prior: dict[str, float] | None
    is_outdated: bool = Field(description="An assay that it read has since been replaced or withdrawn.")
    created_at: datetime


class Evidence(BaseModel):
    kind: str
    finding: str
    weight: float = Field(description="Log odds for the call; negative is against it.")


class Vote(BaseModel):
    cancer_type: str
    probability: float


class Organ(BaseModel):
    name: str
    probability: float


class TrackRecord(BaseModel):
    """How calls of this type fared on patients held out from training, with input like this."""

    inputs: str
    tumours: int = Field(description="Held-out tumours of the called type.")
    called: dict[str, int] = Field(description="Those that were given this call, by their true type.")
    confident: dict[str, int]


class Call(BaseModel):
    sample_id: str
    cancer_type: str | None
    status: Status
    reason: str | None
    probabilities: dict[str, float]
    prediction_set: list[str]
    inputs: list[str]
    warnings: list[str]
    evidence: list[Evidence]
    votes: dict[str, Vote]
    organ: Organ | None
    confident_from: float | None
    track_record: TrackRecord | None


class Release(BaseModel):
    dataset: str
    release: int
    is_current: bool
    gene_reference: str
    changes: dict[str, int]
    job_id: int
    created_at: datetime


class Job(BaseModel):
    id: int
    kind: str
    state: JobState
    attempts: int
    error: str | None
    stage: str | None
    progress: float | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    submitted_by: str | None
    waits_for_ids: list[int] = Field(description="Its parts, such as the folds of a cross-validation.")


class JobDetail(Job):
    result: dict[str, Any] | None = Field(description="What the command prints with `--json`.")
