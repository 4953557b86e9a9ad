import xml.etree.ElementTree as xml

import pandas as pd
import pytest

from primarysite.measurements import Kind
from primarysite.reports.model_figures import figures_of
from primarysite.simulate import feature_names, write_profiles
from support import refusal, run, sql

GENES = feature_names(Kind.MRNA, 300)
PANEL = ("--cohort", "panel", "--set", "kind=mrna,markers=60")


@pytest.fixture(scope="module")
def panel(platform, tmp_path_factory):
    """Its simulated types differ in the first 60 genes."""
    folder = tmp_path_factory.mktemp("panel")
    write_profiles(folder, [Kind.MRNA], prefix="PANEL")
    run("ingest", folder, "--dataset", "panel")
    run("cohort", "create", "panel", "--dataset", "panel")
    return run("train", "marker-panel", "--name", "panel", *PANEL)


def test_training_stores_markers_and_their_profiles(panel):
    best = sql("SELECT feature FROM model_marker WHERE model = 'panel' AND rank <= 30")
    assert len(best) == 30 and {gene for (gene,) in best} <= set(GENES[:60])
    profiles = pd.DataFrame(run("model", "analysis", "panel", "marker_profiles"))
    highest = profiles.pivot(index="cancer_type", columns="feature", values="value").idxmax()
    assert highest[GENES[:40:10]].tolist() == ["SIM-BRAIN", "SIM-COLON", "SIM-KIDNEY", "SIM-SKIN"]


def test_enrichment_finds_the_planted_set_among_the_measured_genes(panel, folder_of):
    sets = {"planted": [*GENES[:20], "TP53", "KRAS"], "other": [GENES[0], *GENES[100:140]]}
    gmt = "".join("\t".join([name, "-", *genes]) + "\n" for name, genes in sets.items())
    run("reference", "add", folder_of({"simulated.gmt": gmt}))
    assert list(run("analyse", "panel", "--only", "enrichment,panel_size")["analyses"]) == [
        "enrichment",
        "panel_size",
    ]
    found = "FROM model_enrichment WHERE model = 'panel' AND collection = 'simulated' ORDER BY p_value"
    assert sql(f"SELECT gene_set, measured, fdr BETWEEN 1e-30 AND 1e-8 {found}") == [
        ("planted", 20, True),
        ("other", 41, False),
    ]
    # The pipeline that the analyses fit again is the version's.
    *_, whole = (row for row in run("model", "analysis", "panel", "panel_size") if row["markers"] <= 60)
    assert whole["accuracy"] == panel["metrics"]["test"]["accuracy"]
    assert "Its analyses are: panel_size, enrichment, umap" in refusal("analyse", "panel", "--only", "x")


@pytest.mark.slow
def test_the_map_keeps_types_together(panel, tmp_path):
    run("analyse", "panel")
    points = pd.DataFrame(run("model", "analysis", "panel", "umap")).set_index("cancer_type")
    assert len(points) == 120 and points.groupby(level=0).var().sum(axis=1).max() < points.var().sum() / 3
    assert len(run("model", "figures", "panel", tmp_path, "--png")) >= 9


def test_comparators_join_a_comparison_and_score_as_they_would_alone(panel):
    options = (*PANEL, "--hold-out", 0.2, "--set", "calibration_fraction=0")
    entrants = run("compare", "marker-panel", "--comparators", *options)["entrants"]
    scores = {own["settings"]["classifier"]: own["metrics"] for own in entrants}
    alone = run(
        "train",
        "marker-panel",
        "--name",
        "panel-knn",
        *PANEL,
        "--set",
        "classifier=knn,calibration_fraction=0",
    )
    assert len(scores) == 8 and scores["knn"]["log_loss"] == pytest.approx(
        alone["metrics"]["test"]["log_loss"]
    )
    assert alone["holds_sample_values"]


def test_a_job_that_uses_a_hidden_model_is_hidden(panel, trained):
    jobs = [run("evaluate", model, "--cohort", "sim", "--no-wait")["job_id"] for model in ("panel", "sim")]
    run("dataset", "restrict", "panel")
    assert sql(f"SELECT id FROM job WHERE id IN {tuple(jobs)}") == [(jobs[1],)]


def test_names_stay_text_in_figures_and_their_files():
    odd = "<b>$\\frac{$ 癌"
    rows = [
        {"feature": name, "cancer_type": own, "value": n * m}
        for n, name in enumerate([odd, "g"])
        for m, own in enumerate([odd, "_b", "c"])
    ]
    analyses = {
        "marker_profiles": {"columns": ["cancer_type", "feature", "value"], "rows": rows},
        "../size": {
            "columns": ["genes", "accuracy", "classifier"],
            "rows": [
                {"genes": n, "accuracy": 0.5, "classifier": own} for n in (1, 100) for own in (odd, "b")
            ],
        },
    }
    figures = figures_of({"test": {"confusion": {odd: {odd: 3, "b": 1}}}}, analyses)
    assert list(figures) == ["test-confusion", "marker-profiles", "dendrogram", "-size"]
    for figure in figures.values():
        assert odd in list(xml.fromstring(figure.render()).itertext())
