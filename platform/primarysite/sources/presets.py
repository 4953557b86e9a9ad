"""The usual sources: a type and its settings, which options may override."""

from typing import Any

from primarysite.genome.facts import TCGA_TYPES

PRESETS: dict[str, tuple[str, dict[str, Any]]] = {
    "tcga": ("gdc", {"project": [f"TCGA-{study}" for study in sorted(TCGA_TYPES - {"COADREAD"})]}),
    "pancan-atlas": (
        "cbioportal",
        {
            "study": [
                f"{own.lower()}_tcga_pan_can_atlas_2018" for own in sorted(TCGA_TYPES - {"COAD", "READ"})
            ]
        },
    ),
    "hierarchy": (
        "geo",
        {"series": ["GSE65820", "GSE81224", "GSE75153", "GSE147548"], "platform": ["450K", "EPIC"]},
    ),
    "methylation-carcinoma": ("geo", {"search": "carcinoma", "platform": ["450K", "EPIC"]}),
}
