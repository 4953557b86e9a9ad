"""What is known of a sample: what its sheets state, completed from its barcode."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from primarysite.genome.barcodes import SAMPLE_TYPES, barcode, is_global

Stated = dict[str, Any]
"""A sheet's cells for one sample, by column. Blank cells state nothing."""

NOT_TUMOURS = frozenset({"normal", "control"})
TCGA_TYPES = frozenset(
    "ACC BLCA BRCA CESC CHOL COAD COADREAD DLBC ESCA GBM HNSC KICH KIRC KIRP LAML LGG LIHC LUAD LUSC MESO OV "  # noqa: SIM905
    "PAAD PCPG PRAD READ SARC SKCM STAD TGCT THCA THYM UCEC UCS UVM".split()
)
_NOT_A_LABEL = re.compile(
    r"cup|cupnos|.*unknown.*|unclassifi\w+|undetermined|none|tbd|pending|\[.*\]|"
    r"not (available|reported|applicable|specified)|\?+|-+",
    re.IGNORECASE,
)
_GENOME_WIDE = re.compile(r"wxs|wes|wgs|wxs/wgs|(whole[ _-])?(exome|genome)", re.IGNORECASE)


@dataclass(frozen=True)
class Namespace:
    """Where a dataset's ids mean something, and how a sample's id gives its patient's."""

    name: str
    patient_pattern: str | None = None

    def key(self, name: str) -> str:
        return name if is_global(name) else f"{self.name}:{name}"

    def patient_of(self, sample_id: str) -> str:
        match = re.search(self.patient_pattern, sample_id) if self.patient_pattern else None
        return (match[1 if match.re.groups else 0] if match else None) or sample_id


@dataclass(frozen=True)
class Facts:
    sample_key: str
    patient_id: str
    patient_key: str
    cancer_type: str | None
    sample_type: str | None
    is_tumour: bool
    sex: str | None
    age: float | None
    survival_days: float | None
    survival_event: bool | None
    attributes: dict[str, Any]


def label(text: str | None) -> str | None:
    """A diagnosis, unless it says that there is none."""
    if text is None or _NOT_A_LABEL.fullmatch(text):
        return None
    code = unicodedata.normalize("NFKC", text).upper().removeprefix("TCGA-").removesuffix(".")
    return code if code in TCGA_TYPES else text


def panel_of(stated: Mapping[str, Any], own: str | None) -> str | None:
    """The panel of a sample's mutation calls; None for an exome or genome. The sheet has the last word."""
    panel: str | None = stated.get("panel") or own
    return None if panel is None or _GENOME_WIDE.fullmatch(panel) else panel.upper()


def facts_of(sample_id: str, stated: Mapping[str, Any], namespace: Namespace) -> Facts:
    rest = dict(stated)
    code = barcode(sample_id)
    stated_patient = rest.pop("patient_id", None)
    patient_id = code.patient if code else stated_patient or namespace.patient_of(sample_id)
    sample_type = rest.pop("sample_type", None) or (SAMPLE_TYPES.get(code.code or "") if code else None)
    diagnosis = rest.pop("cancer_type", None)
    if diagnosis and not label(diagnosis):
        rest["reported_cancer_type"] = diagnosis
    if sample_type is None and diagnosis and diagnosis.lower() == "normal":
        sample_type = "normal"
    return Facts(
        sample_key=namespace.key(sample_id),
        patient_id=patient_id,
        patient_key=namespace.key(patient_id),
        cancer_type=label(diagnosis),
        sample_type=sample_type,
        is_tumour=sample_type not in NOT_TUMOURS,
        sex=rest.pop("sex", None),
        age=rest.pop("age", None),
        survival_days=rest.pop("survival_days", None),
        survival_event=rest.pop("survival_event", None),
        attributes=rest,
    )


def with_patient_facts(
    samples: Mapping[str, Stated], patients: Mapping[str, Stated], namespace: Namespace
) -> dict[str, Stated]:
    """Each sample's own statements, over those made of its patient."""
    return {
        sample_id: patients.get(facts_of(sample_id, stated, namespace).patient_id, {}) | stated
        if patients
        else stated
        for sample_id, stated in samples.items()
    }
