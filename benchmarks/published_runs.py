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
    "hierarchy.mirna": "compare hierarchy hierarchy:classifier=flat,calibration_fraction=0 marker-panel ensemble --cohort mirna --set kind=mirna",
    "hierarchy.betas": "compare hierarchy hierarchy:classifier=flat marker-panel ensemble --cohort betas",
    "marker-panel.classifiers": "compare marker-panel --comparators --cohort mirna --set kind=mirna,calibration_fraction=0",
    "marker-panel.kinds": "compare marker-panel:kind=mrna marker-panel:kind=mirna --cohort both-rnas",
    "marker-panel.mrna": "compare marker-panel hierarchy ensemble --cohort both-rnas --set kind=mrna",
}
