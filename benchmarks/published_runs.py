"""The cohorts and commands of published.py. A run is named PAPER.WHAT."""

DNA = "--dataset tcga --require mutations,segments"
COHORTS = {
    "ten": f"{DNA} --largest 10",
    "sixteen": f"{DNA} --largest 16",
    "gistic": "--dataset tcga --require gene_copy_number --types BLCA,BRCA,COADREAD,GBM,HNSC,KIRC,LUAD,LUSC,OV,UCEC",
    "counts": "--dataset tcga-counts --normals",
    "mirna": "--dataset tcga --require mirna",
    "betas": "--dataset tcga --require methylation",
    "both-rnas": "--dataset tcga --require mrna,mirna",
}

RUNS = {
    "marker-panel.mirna": "compare marker-panel ensemble --cohort mirna --set kind=mirna",
}
