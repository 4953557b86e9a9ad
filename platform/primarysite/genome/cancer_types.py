"""What is known of TCGA's cancer types without any data. Other labels simply have no entry."""

import re
from collections.abc import Mapping

ONLY_IN = dict.fromkeys(["CESC", "OV", "UCEC", "UCS"], "female") | dict.fromkeys(["PRAD", "TGCT"], "male")

ORGANS = {
    "brain": ("GBM", "LGG"),
    "lung": ("LUAD", "LUSC"),
    "kidney": ("KICH", "KIRC", "KIRP"),
    "liver and bile ducts": ("LIHC", "CHOL"),
    "oesophagus and stomach": ("ESCA", "STAD"),
    "colon and rectum": ("COAD", "READ", "COADREAD"),
    "uterus": ("UCEC", "UCS"),
    "adrenal gland": ("ACC", "PCPG"),
}

# How a biopsy site may be written, and the types that arise there.
_SITES = {
    "brain|cerebr|cerebell|cns": "GBM LGG",
    "lung|pulmon|bronch": "LUAD LUSC",
    "kidney|renal": "KICH KIRC KIRP",
    "liver|hepat|bile|biliary": "LIHC CHOL",
    "o?esophag|stomach|gastric": "ESCA STAD",
    "colon|colorect|rect|bowel|ca?ecum|sigmoid": "COAD READ COADREAD",
    "uter|endometri": "UCEC UCS",
    "adrenal": "ACC PCPG",
    "bladder": "BLCA",
    "breast": "BRCA",
    "cervix": "CESC",
    "lymph|node|spleen": "DLBC",
    "head|neck|oral|tongue|laryn|pharyn|tonsil": "HNSC",
    "blood|(bone )?marrow": "LAML",
    "pleura|periton": "MESO",
    "ovar": "OV",
    "pancrea": "PAAD",
    "prostat": "PRAD",
    "soft tissue|muscle|bone": "SARC",
    "skin|(sub)?cutaneous": "SKCM",
    "testi|teste": "TGCT",
    "thyroid": "THCA",
    "thym|mediastin": "THYM",
    "eye|uvea": "UVM",
}

# New cases and deaths in a year: the Canadian Cancer Society's projections for Canada in 2026.
_CASES_AND_DEATHS = {
    "LUAD LUSC": (32_900, 19_300),
    "BRCA": (32_700, 5_400),
    "PRAD": (29_300, 5_300),
    "COAD READ COADREAD": (25_300, 9_200),
    "BLCA": (13_200, 2_500),
    "SKCM": (11_300, 1_250),
    "UCEC UCS": (8_800, 1_750),
    "KICH KIRC KIRP": (8_600, 1_950),
    "HNSC": (8_200, 2_300),
    "PAAD": (7_500, 6_500),
    "THCA": (6_100, 310),
    "LIHC CHOL": (4_700, 3_600),
    "STAD": (4_200, 2_000),
    "GBM LGG": (3_300, 2_700),
    "OV": (3_000, 1_950),
    "ESCA": (2_800, 2_500),
    "CESC": (1_700, 450),
    "SARC": (1_650, 700),
    "TGCT": (1_300, 40),
}
_ALL_CASES, _ALL_DEATHS = 254_100, 87_900


def arises_at(cancer_type: str, site: str) -> bool:
    words = site.lower().replace("_", " ")
    return words == cancer_type.lower() or any(
        cancer_type in types.split() and re.search(rf"\b({pattern})", words)
        for pattern, types in _SITES.items()
    )


def population_shares(cohort: Mapping[str, float]) -> dict[str, float]:
    """Each type's share of cancer in a population: the mean of its shares of cases and of deaths.

    The types of one site divide it as they do in the cohort. Types without figures keep the cohort's share.
    """
    burden = {}
    for types, (cases, deaths) in _CASES_AND_DEATHS.items():
        own = {name: cohort[name] for name in types.split() if name in cohort}
        for name, share in own.items():
            burden[name] = (cases / _ALL_CASES + deaths / _ALL_DEATHS) / 2 * share / sum(own.values())
    listed = sum(cohort[name] for name in burden)
    return {**cohort, **{name: listed * own / sum(burden.values()) for name, own in burden.items()}}
