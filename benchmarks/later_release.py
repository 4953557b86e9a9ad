"""`gene-copy-number` trained on one release and scored on the samples that the next one added.

    python benchmarks/later_release.py DATA

The paper's two releases are not at hand, so DATA/tcga is parted by patient in their proportions. That shows
the procedure, and is no independent test. It ends with what oversampling before the split does to a score.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from imblearn.over_sampling import RandomOverSampler
from sklearn.model_selection import train_test_split

from harness import command, installation, report
from primarysite.learning.splits import held_out
from primarysite.recipes import gene_copy_number

STUDIES = "BLCA BRCA COAD READ GBM HNSC KIRC LUAD LUSC OV UCEC"
ADDED_LATER = 1262 / (4566 + 1262)


def main(tcga: Path) -> None:
    files = [tcga / f"gene-copy-number/{study}.all_thresholded.by_genes.txt.gz" for study in STUDIES.split()]
    sheet = pd.read_csv(tcga / "samples.tsv", sep="\t", dtype=str)
    sheet = sheet[sheet.study.isin(STUDIES.split())]
    later = held_out(sheet.cancer_type, sheet.patient_id, ADDED_LATER, seed=0)
    with installation(), tempfile.TemporaryDirectory() as folder:
        # A cohort takes only labelled samples, so it is enough for the later ones' labels to come later.
        for number, (part, data) in enumerate([(sheet[~later], files), (sheet[later], [])]):
            part.to_csv(path := Path(folder, f"samples{number}.tsv"), sep="\t", index=False)
            command("ingest", *data, path, "--dataset", "tcga")
            command("cohort", "create", "gistic", "--dataset", "tcga", "--require", "gene_copy_number")
        everyone = ("--set", "test_fraction=0", "--set", "calibration_fraction=0")
        command("train", "gene-copy-number", "--cohort", "gistic@1", "--name", "genes", *everyone)
        metrics = command("evaluate", "genes", "--cohort", "gistic@2")["metrics"]
        scores = f"accuracy {metrics['accuracy']:.1%}, balanced {metrics['balanced_accuracy']:.1%}"
        report(f"The {metrics['samples']:,} samples of the later release", scores)
        genes = [row["feature"] for row in command("model", "analysis", "genes", "markers")]
        names = ", ".join(f"'{gene}'" for gene in genes)
        query = f"SELECT sample_id, cancer_type, array_agg(value ORDER BY gene) AS calls FROM gene_copy_number JOIN sample USING (dataset, sample_id) WHERE gene IN ({names}) AND cancer_type IS NOT NULL GROUP BY 1, 2 ORDER BY 1"
        tumours = pd.DataFrame(command("sql", query))
    report("The first ten genes", ", ".join(genes[:10]))
    oversampled_first(np.array(tumours.calls.tolist()), tumours.cancer_type.to_numpy())


def oversampled_first(X: np.ndarray, y: np.ndarray) -> None:
    """A leak, on purpose: copies of a tumour fall on both sides of one of ten folds."""
    X, y = RandomOverSampler(random_state=0).fit_resample(X, y)
    train, test, train_y, test_y = train_test_split(X, y, test_size=0.1, stratify=y, random_state=0)
    model = gene_copy_number.estimator(gene_copy_number.Settings())[1:].fit(train, train_y)
    report("Oversampled before the split, which leaks", f"accuracy {model.score(test, test_y):.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "tcga")
