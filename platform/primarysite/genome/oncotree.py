"""OncoTree codes as TCGA types. There is no exact mapping; this one is model-labelled."""

from primarysite.genome.facts import TCGA_TYPES, Stated

_CODES = {
    "BLCA": "BLCA",
    "BRCA": "BRCA IDC ILC MDLC BRCNOS BRCANOS IMMC",
    "CESC": "CESC ECAD",
    "CHOL": "CHOL IHCH EHCH PHCH",
    "COADREAD": "COAD READ COADREAD MACR",
    "DLBC": "DLBCLNOS DLBCL",
    "ESCA": "ESCA ESCC",
    "GBM": "GB GBM GSARC",
    "HNSC": "HNSC OCSC OPHSC LXSC HPHSC",
    "KICH": "CHRCC",
    "KIRC": "CCRCC",
    "KIRP": "PRCC",
    "LAML": "AML",
    "LGG": "ASTR AASTR ODG AODG OAST AOAST",
    "LIHC": "HCC",
    "MESO": "PLMESO PLEMESO PLBMESO PLSMESO",
    "OV": "HGSOC SOC",
    "PCPG": "PHC PGNG",
    "SARC": "LMS ULMS DDLS MFH MFS SYNS MPNST",
    "STAD": "STAD DSTAD ISTAD TSTAD MSTAD PSTAD SSRCC",
    "TGCT": "SEM NSGCT MGCT EMBCA",
    "THCA": "THPA",
    "UCEC": "UCEC UEC USC",
    "UVM": "UM",
    **{same: same for same in ("ACC", "LUAD", "LUSC", "PAAD", "PRAD", "SKCM", "THYM", "UCS")},
}
_TYPES = {code: name for name, codes in _CODES.items() for code in codes.split()}
# In OncoTree, TGCT is not testicular.
_TYPES["TGCT"] = "Tenosynovial giant cell tumour"


def type_of_oncotree(code: str) -> str:
    """A code that is no TCGA type stays as it is."""
    return _TYPES.get(code.upper(), code.upper())


def type_of_study(study: str) -> str:
    """TCGA's colon and rectal studies are one type."""
    return "COADREAD" if study.upper() in ("COAD", "READ") else study.upper()


def facts_of_project(project: str) -> Stated:
    """A GDC project gives a label only if it is one of TCGA's studies."""
    study = project.upper().removeprefix("TCGA-")
    labels = {"study": study, "cancer_type": type_of_study(study)} if study in TCGA_TYPES else {}
    return {"project": project, **labels}
