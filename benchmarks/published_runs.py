"""The cohorts and commands of published.py. A run is named PAPER.WHAT."""

DNA = "--dataset tcga --require mutations,segments"
COHORTS = {
    "ten": f"{DNA} --largest 10",
    "sixteen": f"{DNA} --largest 16",
    "eighteen": f"{DNA} --types BRCA,UCEC,PRAD,THCA,OV,CESC,COADREAD,LUAD,HNSC,LUSC,STAD,BLCA,LIHC,KIRC,KIRP,LGG,SKCM,GBM",
    "dna": DNA,
    "gistic": "--dataset tcga --require gene_copy_number --types BLCA,BRCA,COADREAD,GBM,HNSC,KIRC,LUAD,LUSC,OV,UCEC",
    "counts": "--dataset tcga-counts --normals",
    "mirna": "--dataset tcga --require mirna",
    "betas": "--dataset tcga --require methylation",
    "both-rnas": "--dataset tcga --require mrna,mirna",
}

UNCALIBRATED = "calibration_fraction=0"  # It halves the time, and changes no call.
THIRDS = "--hold-out 0.3 --repeats 5 --set members=2"


def arm_counts(name: str, cohort: str, settings: str = "") -> dict[str, str]:
    options = f"--cohort {cohort} --name arms-{name} --set {UNCALIBRATED}{settings}"
    return {f"arm-counts.{name}": f"train arm-counts {options}"}


RUNS = {
    "multitask.counts": "compare multitask ensemble --comparators --cohort counts",
    "multitask.panel": f"compare multitask:panel=linear-svm ensemble --cohort counts --set {UNCALIBRATED}",
    "multitask.train": "train multitask --cohort counts --name multitask",
    "multitask.analyse": "analyse multitask",
    "arm-counts.ten": f"compare arm-counts ensemble --comparators --cohort ten {THIRDS}",
    "arm-counts.sixteen": f"compare arm-counts ensemble --cohort sixteen {THIRDS},{UNCALIBRATED}",
    **arm_counts("groups", "eighteen", ",groups=biological"),
    **arm_counts("random-groups", "eighteen", ",groups=random"),
    **arm_counts("all-groups", "dna", ",groups=biological"),
    **arm_counts("cytobands", "ten", ",resolution=cytoband"),
    "gene-copy-number.ten": f"compare gene-copy-number gene-copy-number:pca=false ensemble --cohort gistic --set members=2,{UNCALIBRATED}",
    "hierarchy.mirna": "compare hierarchy hierarchy:classifier=flat,calibration_fraction=0 marker-panel ensemble --cohort mirna --set kind=mirna",
    "hierarchy.betas": "compare hierarchy hierarchy:classifier=flat marker-panel ensemble --cohort betas",
    "marker-panel.kinds": "compare marker-panel:kind=mrna marker-panel:kind=mirna --cohort both-rnas",
}
