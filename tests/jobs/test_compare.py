import numpy as np
import pytest

from support import command, refusal, run, sql


@pytest.fixture(scope="module")
def nested(trained):
    return run(
        "train", "arm-counts", "--cohort", "sim", "--name", "nested", "--folds", 2, "--grid", "rounds=1,12"
    )


@pytest.fixture(scope="module")
def compared(trained):
    entrants = ("arm-counts:rounds=20", "arm-counts:rounds=1,max-depth=1", "ensemble")
    return run("compare", *entrants, "--cohort", "sim", "--folds", 2, "--set", "members=2,units=8,epochs=3")


def test_a_nested_cross_validation_scores_every_sample_once_and_searches_in_each_fold(nested):
    assert nested["chosen"] == {"rounds": 12}
    assert sql("SELECT parameters -> 'rounds' FROM model_version WHERE model = 'nested'") == [(12,)]
    cv = "FROM model_metric WHERE model = 'nested' AND split = 'cv' AND metric"
    assert sql(f"SELECT value {cv} = 'samples'") == [(240,)]
    ((low, accuracy, high),) = sql(f"SELECT low, value, high {cv} = 'accuracy'")
    assert 0.5 < low < accuracy < high
    folds = sql(
        "SELECT fold, chosen, value FROM model_fold_metric WHERE model = 'nested' AND metric = 'accuracy'"
    )
    assert [fold[:2] for fold in folds] == [(1, {"rounds": 12}), (2, {"rounds": 12})]
    assert np.mean([fold[2] for fold in folds]) == pytest.approx(accuracy)
    assert [row["rounds"] for row in run("model", "analysis", "nested", "grid_search")] == [12, 1]


def test_folds_and_grid_points_are_jobs_and_the_search_never_sees_the_test_patients(nested):
    parts = f"SELECT unnest(waits_for_ids) FROM job WHERE id = {nested['job_id']}"
    jobs = sql(f"SELECT kind, waits_for_ids FROM job WHERE id IN ({parts}) ORDER BY id")
    assert [(kind, len(own)) for kind, own in jobs] == [(kind, 1 + 2 * 5) for kind in ("fit", "fold", "fold")]
    results = [run("job", "show", job)["result"] for job in jobs[0][1]]
    scored = sum(own["scores"]["samples"] for own in results if own.get("point") == {"rounds": 1})
    assert scored == nested["samples"]["train"]


def test_curves_and_figures(nested, tmp_path):
    curves = "SELECT curve, count(DISTINCT cancer_type), min(x) >= 0 AND max(y) <= 1 FROM model_curve WHERE model = 'nested' AND split = 'cv' GROUP BY 1 ORDER BY 1"
    assert sql(curves) == [("precision_recall", 4, True), ("reliability", 4, True), ("roc", 4, True)]
    assert sql(
        "SELECT sum(samples) FROM model_curve WHERE model = 'nested' AND split = 'cv' AND cancer_type IS NULL"
    ) == [(240,)]
    run("model", "figures", "nested", tmp_path)
    assert "SIM-SKIN" in (tmp_path / "cv-roc.svg").read_text()


def test_scores_and_analyses_travel_with_the_bundle(nested, tmp_path, name):
    run("model", "export", "nested", tmp_path / "m")
    run("model", "import", tmp_path / "m", "--name", name)
    for view in (
        "split, metric, value, low FROM model_metric",
        "analysis, position, cells FROM model_analysis",
    ):
        original, copy = (
            sql(f"SELECT {view} WHERE model = '{model}' ORDER BY 1, 2") for model in ("nested", name)
        )
        assert original == copy != []


def test_entrants_share_samples_and_inputs(compared):
    number = compared["comparison"]
    assert compared["inputs"] == ["mutations", "segments"]
    assert [own["metrics"]["samples"] for own in compared["entrants"]] == [240] * 3
    sizes = f"SELECT DISTINCT fold, value FROM comparison_fold_metric WHERE comparison = {number} AND metric = 'samples'"
    assert len(sql(sizes)) == 2
    assert sql(
        f"SELECT parameters -> 'members' FROM comparison_entrant WHERE comparison = {number} AND recipe = 'ensemble'"
    ) == [(2,)]
    assert run("comparison", "show", number)["tests"] == compared["tests"]
    assert "paired by patient" in command("comparison", "show", number).out


def test_the_paired_test_tells_a_trained_model_from_a_stump(compared):
    where = f"WHERE comparison = {compared['comparison']} AND metric = 'accuracy'"
    accuracy = dict(sql(f"SELECT entrant, value FROM comparison_metric {where}"))
    tests = sql(f"SELECT first, second, difference, low, adjusted_p_value FROM comparison_test {where}")
    assert [test[2] for test in tests] == pytest.approx([accuracy[a] - accuracy[b] for a, b, *_ in tests])
    assert tests[0][3] > 0 and tests[0][4] < 0.01


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ensemble"], "2 to 40"),
        (["ensemble", "arm-count"], "Nor is it a recipe"),
        (["ensemble", "sim", "--set", "nonsense=1"], "None of the recipes has the setting nonsense"),
        (["ensemble", "arm-counts:rounds"], "Write KEY=VALUE"),
        (["ensemble", "arm-counts", "--inputs", "mirna"], "read by arm-counts"),
        (["ensemble", "arm-counts", "--inputs", "dna"], "There is no input dna"),
        (["ensemble", "arm-counts", "--folds", "1"], "2 to 100 folds"),
        (["ensemble", "arm-counts", "--folds", "3", "--hold-out", "0.3"], "either --folds or --hold-out"),
        (["ensemble", "arm-counts", "--hold-out", "30"], "such as 0.3"),
        (["ensemble", "arm-counts", "--grid", "seed=1,2"], "cannot choose seed"),
        (["ensemble", "arm-counts", "--grid", "rounds=1,x"], "Bad setting. rounds"),
        (["ensemble", "arm-counts", "--folds", "100", "--repeats", "100"], "the most is 2,000"),
    ],
)
def test_a_comparison_that_cannot_run_is_refused_before_any_job(trained, arguments, cause):
    before = sql("SELECT count(*) FROM job WHERE kind = 'fold'")
    assert cause in refusal("compare", *arguments, "--cohort", "sim")
    assert sql("SELECT count(*) FROM job WHERE kind = 'fold'") == before
