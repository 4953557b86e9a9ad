"""Every query of the cookbook, on tumours few enough to count by eye."""

import re

import numpy as np
import pytest
from scipy import stats

from support import IDH1, KRAS, ROOT, TP53, maf, run, seg, sql, tsv, write

QUERIES = dict(
    re.findall(
        r"^## (.*?)\n.*?```sql\n(.*?)```", (ROOT / "docs/cookbook.md").read_text(), re.DOTALL | re.MULTILINE
    )
)
EXAMPLE = "".join((ROOT / "examples/tumour.hg19.seg").read_text().splitlines(True)[1:]).replace(
    "SIMULATED-1", "A"
)

# A and A2 are one patient's, and N is her normal. E has no call, F's panel lacks IDH1, and G's calls name no gene.
FILES = {
    "samples.tsv": tsv(
        "sample_id patient_id cancer_type sample_type panel survival_days survival_event",
        "A a LGG primary _ 900 1",
        "A2 a LGG recurrent _ 900 1",
        "N a LGG normal _ 900 1",
        "B b LGG primary _ 500 1",
        "C c LGG primary IMPACT341 700 0",
        "D d LGG primary _ 100 1",
        "E e LGG primary _ 300 0",
        "F f LGG primary TINY 50 1",
        "G g LGG primary _ 60 1",
        "H h GBM primary _ 10 1",
    ),
    "data_gene_panel_tiny.txt": "stable_id: TINY\ngene_list:\tTP53\tKRAS\n",
    "m.maf": "#sequenced_samples: E\n"
    + maf(
        *(f"{own} {IDH1}" for own in ("A", "A2", "B", "C")),
        *(f"{own} {TP53}" for own in "BDF"),
        f"H {KRAS}",
        "G GRCh37 1 9 9 C T _ _ _",
    ),
    "a.hg19.seg": EXAMPLE,
    "h.hg38.seg": seg("H 7 55019000 55050000 9 2.5", "B 7 1 50000000 9 2.5"),
    "betas.tsv": tsv("id A B C D", "cg01 0.9 0.5 0.2 NA", "cg02 0.1 0.1 0.3 0.4"),
    "x.tpm.tsv": tsv("gene A N B C D", "MGMT 1 7 20 90 30", "TP53 5 5 5 5 5"),
}


def survival(died, censored):
    curve = stats.ecdf(stats.CensoredData(died, right=censored)).sf
    return [pytest.approx(curve.evaluate(days), abs=1e-4) for days in died]


ANSWERS = {
    "What was measured in each type?": [
        ("GBM", "mutations", 1),
        ("GBM", "segments", 1),
        ("LGG", "methylation", 4),
        ("LGG", "mrna", 4),
        ("LGG", "mutations", 7),
        ("LGG", "segments", 2),
    ],
    "How often is a gene mutated?": [("LGG", 3, 5, 0.6), ("GBM", 0, 1, 0)],
    "Which changes recur in a gene?": [("p.R132H", 3)],
    "Are two genes mutated together?": [("GBM", 0, 0, 0, 1, None), ("LGG", 1, 2, 1, 1, 0.6)],
    "What is each tumour's burden per megabase?": [
        *[("C", "LGG", 1.12), ("B", "LGG", 0.07), ("A", "LGG", 0.03), ("A2", "LGG", 0.03)],
        *[("D", "LGG", 0.03), ("H", "GBM", 0.03), ("E", "LGG", 0), ("F", "LGG", None), ("G", "LGG", None)],
    ],
    "Where is a gene amplified?": [("GBM", 1, 1), ("LGG", 0, 1)],
    "Does a gene's methylation go with its expression?": [
        (
            "LGG",
            "cg01",
            "TSS200",
            "tpm",
            3,
            pytest.approx(np.corrcoef([0.9, 0.5, 0.2], np.log1p([1, 20, 90]))[0, 1]),
        )
    ],
    "Is a gene higher in tumours than in the same patients' normal tissue?": [("LGG", "tpm", 1, -2)],
    "How does survival differ by mutation?": [
        (False, 100, 2, 1, *survival([100], [300])),
        (True, 500, 3, 1, survival([500, 900], [700])[0]),
        (True, 900, 1, 1, survival([500, 900], [700])[1]),
    ],
    "What was last year's figure?": [("LGG", 3, 4, 0.75), ("GBM", 0, 2, 0)],
    "Whose diagnosis has changed since?": [(2, "D", "GBM", "LGG")],
}
OF_PREDICTIONS = [
    "Why was a prediction made?",
    "Which confident calls disagree with the diagnosis?",
    "How often is the model right on patients that it never saw?",
]


@pytest.fixture(scope="module")
def answer(platform, tmp_path_factory):
    def folder(files):
        return write(tmp_path_factory.mktemp("cookbook"), files)

    run(
        "reference",
        "add",
        folder(
            {
                "probes.hg19.tsv": tsv(
                    "probe_id chr pos UCSC_RefGene_Name UCSC_RefGene_Group", "cg01 10 131265000 MGMT TSS200"
                )
            }
        ),
    )
    run(
        "ingest",
        folder(FILES | {"samples.tsv": FILES["samples.tsv"].replace("d\tLGG", "d\tGBM")}),
        "--dataset",
        "cookbook",
    )
    run("ingest", folder({"s.csv": "sample_id,cancer_type\nD,LGG\n"}), "--dataset", "cookbook")

    def answer(question, dataset="cookbook"):
        query = QUERIES[question].replace("'tcga", f"'{dataset}").replace("'site'", "'cookbook'")
        return sql(query.replace("TCGA-02-0003-01", "A"))

    return answer


def test_every_query_is_checked():
    assert sorted(QUERIES) == sorted([*ANSWERS, *OF_PREDICTIONS])


@pytest.mark.parametrize("question", ANSWERS)
def test_answers(answer, question):
    assert answer(question) == ANSWERS[question]


def test_answers_about_predictions(answer, folder_of):
    files = {
        "a.hg19.seg": EXAMPLE,
        "b.hg19.seg": re.sub("(?m)^A", "B", EXAMPLE),
        "a.maf": maf(f"A {IDH1}", f"B {IDH1}"),
        "s.csv": "sample_id,cancer_type,panel\nA,BRCA,IMPACT341\nB,GIST,IMPACT341\n",
    }
    folder = folder_of(files)
    run("ingest", folder, "--dataset", "cookbook-calls")
    run("model", "import", ROOT / "platform/primarysite/models/data/starter.bundle", "--name", "cookbook")
    run("predict", "cookbook", "--dataset", "cookbook-calls")
    call, _ = run("classify", folder)
    why, disagreeing, right = (answer(question, "cookbook-calls") for question in OF_PREDICTIONS)
    assert sorted(row[4:] for row in why) == sorted(tuple(own.values()) for own in call["evidence"])
    assert disagreeing == [("A", "BRCA", "LGG", call["probabilities"]["LGG"], None)]
    assert right == [(True, "confident", 1, 0), (False, "confident", 1, 0)]
