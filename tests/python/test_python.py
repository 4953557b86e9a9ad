import numpy as np
import pandas as pd
import pytest

import primarysite
from primarysite import PrimarysiteError
from primarysite.frames import _as_file
from support import IDH1, ROOT, maf, read, run, sql

MAF, SEG = ROOT / "examples/tumour.maf", ROOT / "examples/tumour.hg19.seg"


def test_paths_and_dataframes_give_the_commands_answer(tmp_path):
    (expected,) = run("classify", MAF, SEG, "--panel", "IMPACT341", "--types", "LGG,GBM")
    calls, segments = (pd.read_table(path, comment="#") for path in (MAF, SEG))
    for inputs in ([str(MAF), SEG], [[MAF, SEG]], [calls.iloc[::-1], segments.sample(frac=1)], [calls, SEG]):
        frame = primarysite.classify(*inputs, panel="IMPACT341", build="hg19", types=["LGG", "GBM"])
        assert frame.to_dict("records") == [expected | {"probability": expected["probabilities"]["LGG"]}]
    assert primarysite.classify(MAF, report=tmp_path)["report"].tolist() == [
        str(tmp_path / "SIMULATED-1.html")
    ]


def test_a_matrix_is_read_whichever_way_it_lies(tmp_path):
    betas = pd.DataFrame(
        {"007": [0.25, np.nan, 1], "B": [0.5, 0.75, 0]}, ["cg01", "cg02", "cg03"], dtype="float32"
    )
    for number, frame in enumerate([betas, betas.T, betas.reset_index(names="probe")]):
        file = _as_file(frame, tmp_path / str(number))
        pd.testing.assert_frame_equal(read(file.path)["methylation"], betas)


def test_faults_name_the_dataframe():
    segments = pd.read_table(SEG, comment="#")
    segments.loc[3, "End"] = 2_000_000_000
    with pytest.raises(PrimarysiteError, match="DataFrame 1, line 5"):
        primarysite.classify(segments, build="hg19")
    with pytest.raises(PrimarysiteError, match="at least one"):
        primarysite.classify()
    with pytest.raises(PrimarysiteError, match="is not one of"):
        primarysite.classify(MAF, kind="rna")


def test_frames_show_what_sql_does(trained):
    store = primarysite.connect()
    calls = store.predictions("sim", "sim")
    expected = sql(
        "SELECT id, cancer_type, probability FROM prediction WHERE model = 'sim' AND is_promoted AND dataset = 'sim' ORDER BY id"
    )
    assert list(calls[["id", "cancer_type", "probability"]].itertuples(index=False, name=None)) == expected
    probabilities = store.probabilities("sim", "sim").loc["sim"]
    assert probabilities.idxmax(axis=1).to_dict() == calls.set_index("sample_id")["cancer_type"].to_dict()
    assert (
        store.cohort("sim")["cancer_type"].value_counts().to_dict()
        == run("cohort", "show", "sim")["cancer_type"]
    )
    assert [(len(store.mutations("sim")), len(store.segments("sim")))] == sql(
        "SELECT (SELECT count(*) FROM mutation WHERE dataset = 'sim'), (SELECT count(*) FROM segment WHERE dataset = 'sim')"
    )
    assert "sim" in set(store.cohorts()["cohort"]) & set(store.models()["model"]) & set(
        store.releases()["dataset"]
    )
    assert store.sql("SELECT 1.5 AS half")["half"].tolist() == [1.5]
    assert "sample_id" in store.samples("no such dataset").columns


def test_jobs_from_ingest_to_report(trained, simulated, name, tmp_path):
    store = primarysite.connect()
    queued = store.ingest(simulated, name, wait=False)
    assert store.wait(queued["job_id"])["samples"] == 240
    assert queued["job_id"] in set(store.jobs()["id"])
    assert (
        store.create_cohort(name, name, types=["SIM-SKIN", "SIM-BRAIN"], require="mutations")["samples"]
        == 120
    )
    assert store.train("arm-counts", name, name, rounds=3)["version"] == 1
    compared = store.compare(["arm-counts:rounds=2", name], name, folds=2)
    assert [own["metrics"]["samples"] for own in compared["entrants"]] == [120, 120]
    assert store.evaluate(name, "sim")["metrics"]["other_type_samples"] == 120
    assert store.predict(name, cohort=name, prior={"SIM-SKIN": 2})["new_predictions"] == 120
    (report,) = store.report(tmp_path, "SIM-0001", model=name)["report"]
    assert "A prior was given" in (tmp_path / report).read_text()


def test_a_failed_job_raises_its_error(platform, folder_of, name):
    with pytest.raises(PrimarysiteError, match=r"t\.maf, line 2"):
        primarysite.connect().ingest(folder_of({"t.maf": maf(f"A {IDH1}".replace("209113112", "x"))}), name)


def test_sql_keeps_its_columns_without_rows_and_takes_one_query(platform):
    store = primarysite.connect()
    assert list(store.sql("SET timezone = 'UTC'; SELECT 1 a, '50%' a WHERE false").columns) == ["a", "a_2"]
    with pytest.raises(PrimarysiteError, match="multiple commands"):
        store.sql("COMMIT; SET TRANSACTION READ WRITE; SELECT 1")


def test_probabilities_are_the_stored_ones_and_nan_without_a_call(trained, ingest, simulated, name):
    run("ingest", simulated, "--dataset", name)
    ingest({"s.tsv": "sample_id\tcancer_type\nSIM-0000\tSIM-SKIN\n"})
    run("predict", "sim", "--dataset", name)
    store = primarysite.connect()
    stored = store.sql(f"""SELECT sample_id, c.cancer_type, c.probability FROM prediction_probability c
                           JOIN prediction ON id = prediction_id WHERE dataset = '{name}' AND is_promoted""")
    expected = stored.pivot(index="sample_id", columns="cancer_type", values="probability")
    found = store.probabilities("sim", name).loc[name]
    assert found.loc["SIM-0000"].isna().all()
    pd.testing.assert_frame_equal(found.drop("SIM-0000"), expected, check_exact=True, check_names=False)
    assert store.probabilities("sim", "no such dataset").shape == (0, 4)


def test_features_go_by_any_name_and_arguments_are_checked(ingest, name):
    ingest({"x.tpm.tsv": "gene\tA\nAARS\t1\nTP53\t2\n", "s.tsv": "sample_id\tcancer_type\nA\tLGG\n"})
    store = primarysite.connect()
    store.create_cohort(name, name)
    with pytest.warns(match="No sample has nope,") as caught:
        values = store.matrix(name, "mrna", ["AARS", "AARS1", 7157, "nope"])
    assert caught[0].filename == __file__
    assert values.loc["A"].fillna(0).to_dict() == {"AARS": 1, "AARS1": 1, 7157: 2, "nope": 0}
    for largest in (-1, "two"):
        with pytest.raises(PrimarysiteError, match="above 0"):
            store.create_cohort(f"{name}-few", name, largest=largest)
