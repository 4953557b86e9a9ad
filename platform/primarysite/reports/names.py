"""Cancer types and kinds of data, as a pathologist calls them. Other labels stand as they are."""

from collections.abc import Collection

from primarysite.measurements import NORMAL_LABEL, Kind

TYPES = {
    "ACC": "Adrenocortical carcinoma",
    "BLCA": "Bladder urothelial carcinoma",
    "BRCA": "Breast carcinoma",
    "CESC": "Cervical carcinoma",
    "CHOL": "Cholangiocarcinoma",
    "COAD": "Colon adenocarcinoma",
    "COADREAD": "Colorectal adenocarcinoma",
    "DLBC": "Diffuse large B-cell lymphoma",
    "ESCA": "Oesophageal carcinoma",
    "GBM": "Glioblastoma",
    "HNSC": "Head and neck squamous carcinoma",
    "KICH": "Chromophobe renal carcinoma",
    "KIRC": "Clear cell renal carcinoma",
    "KIRP": "Papillary renal carcinoma",
    "LAML": "Acute myeloid leukaemia",
    "LGG": "Lower-grade glioma",
    "LIHC": "Hepatocellular carcinoma",
    "LUAD": "Lung adenocarcinoma",
    "LUSC": "Lung squamous carcinoma",
    "MESO": "Mesothelioma",
    "OV": "Ovarian serous carcinoma",
    "PAAD": "Pancreatic adenocarcinoma",
    "PCPG": "Phaeochromocytoma or paraganglioma",
    "PRAD": "Prostate adenocarcinoma",
    "READ": "Rectal adenocarcinoma",
    "SARC": "Soft-tissue sarcoma",
    "SKCM": "Cutaneous melanoma",
    "STAD": "Gastric adenocarcinoma",
    "TGCT": "Testicular germ cell tumour",
    "THCA": "Papillary thyroid carcinoma",
    "THYM": "Thymoma",
    "UCEC": "Endometrial carcinoma",
    "UCS": "Uterine carcinosarcoma",
    "UVM": "Uveal melanoma",
    NORMAL_LABEL: "Normal tissue",
}

KINDS = {
    Kind.MUTATIONS: "Mutations",
    Kind.SEGMENTS: "Copy number",
    Kind.GENE_COPY_NUMBER: "Copy number by gene",
    Kind.SBS96: "Trinucleotide spectrum",
    Kind.METHYLATION: "Methylation",
    Kind.MRNA: "mRNA",
    Kind.LNCRNA: "lncRNA",
    Kind.MIRNA: "miRNA",
    "sex": "Sex",
}

# Each with the labels that would stand for it: TCGA's, then OncoTree's.
_COMMON = {
    "lung cancer": "LUAD LUSC NSCLC",
    "breast cancer": "BRCA IDC ILC",
    "prostate cancer": "PRAD",
    "colorectal cancer": "COADREAD COAD READ",
    "bladder cancer": "BLCA",
    "melanoma": "SKCM MEL",
    "endometrial cancer": "UCEC",
    "kidney cancer": "KIRC KIRP KICH RCC CCRCC",
    "head and neck cancer": "HNSC",
    "pancreatic cancer": "PAAD",
    "thyroid cancer": "THCA THPA",
    "liver cancer": "LIHC HCC",
    "stomach cancer": "STAD",
    "ovarian cancer": "OV HGSOC",
    "oesophageal cancer": "ESCA ESCC",
    "cervical cancer": "CESC",
    "glioma": "GBM LGG",
    "small-cell lung cancer": "SCLC",
    "neuroendocrine tumours of gut, pancreas or lung": "GINET PANET LNET",
    "gastrointestinal stromal tumour": "GIST",
    "squamous carcinoma of the skin": "CSCC",
    "gallbladder cancer": "GBC GBAD",
    "small-bowel and appendix cancer": "SBC APAD",
    "anal cancer": "ANSC",
    "salivary gland cancer": "SACA ACYC",
    "bone sarcomas": "OS ES CHS",
    "myeloma": "PCM MM",
    "Hodgkin and low-grade lymphomas": "CHL FL CLLSLL",
}


def type_name(label: str) -> str:
    return TYPES.get(label, label)


def kind_name(kind: str) -> str:
    return KINDS.get(kind, kind)


def split_name(split: str) -> str:
    return {"test": "held-out patients", "cv": "cross-validation"}.get(split, f"the cohort {split}")


def beyond(classes: Collection[str]) -> list[str]:
    """Common cancers that a model lacks. Under labels of the user's own, that cannot be told."""
    known = {*TYPES, *" ".join(_COMMON.values()).split()}
    if not known.issuperset(classes):
        return []
    return [name for name, labels in _COMMON.items() if set(labels.split()).isdisjoint(classes)]
