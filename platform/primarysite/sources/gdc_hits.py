"""What the GDC's listing says of a file: whose it is, and its patient's clinical data."""

from contextlib import suppress
from functools import cached_property
from typing import Annotated, Any

from pydantic import BaseModel, Field, StringConstraints

from primarysite.formats import sheet_values
from primarysite.genome.barcodes import barcode, sample_and_aliquot
from primarysite.genome.facts import Stated
from primarysite.genome.oncotree import facts_of_project
from primarysite.sources.contract import SourceError

_ALIQUOT = "cases.samples.portions.analytes.aliquots.submitter_id"
FIELDS = [
    *("file_id", "file_name", "file_size", "md5sum", "data_type", "platform", "analysis.workflow_version"),
    *("cases.submitter_id", "cases.project.project_id", _ALIQUOT),
    *(f"cases.samples.{name}" for name in ("submitter_id", "tissue_type", "tumor_descriptor")),
    *(f"cases.demographic.{name}" for name in ("sex_at_birth", "vital_status", "days_to_death")),
    *(
        f"cases.diagnoses.{name}"
        for name in (
            "age_at_diagnosis",
            "primary_diagnosis",
            "days_to_last_follow_up",
            "diagnosis_is_primary_disease",
        )
    ),
]
_DAYS_PER_YEAR = 365.25

Id = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f]{1,200}$")]


class _Analyte(BaseModel):
    aliquots: list[dict[str, Any]] = []


class _Portion(BaseModel):
    analytes: list[_Analyte] = []


class _Sample(BaseModel):
    submitter_id: Id
    tissue_type: str | None = None
    tumor_descriptor: str | None = None
    portions: list[_Portion] = []

    @property
    def aliquots(self) -> list[str]:
        return [
            str(aliquot["submitter_id"])
            for portion in self.portions
            for analyte in portion.analytes
            for aliquot in analyte.aliquots
            if "submitter_id" in aliquot
        ]


class _Case(BaseModel):
    submitter_id: Id
    project: dict[str, Any]
    samples: list[_Sample] = Field(min_length=1)
    demographic: dict[str, Any] | None = None
    diagnoses: list[dict[str, Any]] | None = None


class Hit(BaseModel):
    file_id: Annotated[str, StringConstraints(pattern=r"^[\w-]+$")]
    file_name: Id
    file_size: int = Field(ge=0)
    md5sum: Annotated[str, StringConstraints(pattern="^[0-9a-fA-F]{32}$", to_lower=True)]
    data_type: str | None = None
    platform: str | None = None
    analysis: dict[str, Any] = {}
    cases: list[_Case] = Field(min_length=1, max_length=1)

    @property
    def project(self) -> str:
        return str(self.cases[0].project.get("project_id", ""))

    @cached_property
    def sample(self) -> _Sample:
        """A file of a tumour and its normal lists both, in either order, and is the tumour's."""
        samples = self.cases[0].samples
        tumours = [own for own in samples if (own.tissue_type or "").lower() == "tumor"]
        if len(samples) > 1 and not tumours:
            raise SourceError(
                f"The GDC lists several samples for {self.file_id}, and none has the tissue_type Tumor."
            )
        return min(tumours or samples, key=lambda own: own.submitter_id)

    @cached_property
    def aliquot(self) -> str | None:
        """Its barcode, by which replicates are chosen."""
        names = self.sample.aliquots
        return names[0] if len(names) == 1 and barcode(names[0]) else None

    @property
    def sample_id(self) -> str:
        return sample_and_aliquot(self.sample.submitter_id)[0]

    def facts(self) -> Stated:
        case, sample = self.cases[0], self.sample
        person, diagnoses = case.demographic or {}, case.diagnoses or [{}]
        diagnosis = next((own for own in diagnoses if own.get("diagnosis_is_primary_disease")), diagnoses[0])
        is_dead, days = person.get("vital_status") == "Dead", diagnosis.get("age_at_diagnosis")
        cells = {
            **facts_of_project(self.project),
            "sex": person.get("sex_at_birth"),
            "age": round(days / _DAYS_PER_YEAR, 1) if isinstance(days, int | float) else None,
            "histology": diagnosis.get("primary_diagnosis"),
            "survival_event": person.get("vital_status"),
            "survival_days": person.get("days_to_death")
            if is_dead
            else diagnosis.get("days_to_last_follow_up"),
        }
        if not barcode(sample.submitter_id):
            is_normal = (sample.tissue_type or "").lower() == "normal"
            cells |= {
                "patient_id": case.submitter_id,
                "sample_type": "normal" if is_normal else sample.tumor_descriptor,
            }
        stated: Stated = {}
        for column, cell in cells.items():
            with suppress(ValueError):  # One odd clinical value must not hold back a release.
                if cell is not None and (value := sheet_values.parsed(column, str(cell))) is not None:
                    stated[column] = value
        return stated
