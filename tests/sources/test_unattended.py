"""From a schedule to a difference, a snapshot, predictions, retraining, and promotion or refusal."""

import re
import time

import numpy as np
import pandas as pd
import pytest

from primarysite.simulate import write_cohort
from support import DATA, command, eventually, needs_data, refusal, run, sql, write
from upstream import Upstream, series_matrix


def patiently(check):
    eventually(lambda: check() or time.sleep(0.5), 600)


def settled(name, challengers):
    """The outcomes, once there are so many and all that they set off has ended."""
    query = f"SELECT outcome FROM challenge WHERE model = '{name}' ORDER BY id"
    failures = f"SELECT message FROM event WHERE subject = '{name}' AND kind LIKE '%failed'"
    patiently(lambda: len(sql(query)) >= challengers or sql(failures))
    patiently(lambda: not sql("SELECT 1 FROM job WHERE state IN ('queued', 'running') AND kind <> 'sync'"))
    assert not sql(failures)
    return [outcome for (outcome,) in sql(query)]


def serving(name):
    return sql(f"SELECT version FROM model_version WHERE model = '{name}' AND is_promoted")[0][0]


def patients(name, part, version="version"):
    return set(
        sql(
            f"SELECT patient_key FROM model_split WHERE model = '{name}' AND part = '{part}' AND version = {version}"
        )
    )


def test_a_better_challenger_awaits_approval_and_one_command_rolls_back(platform, tmp_path, name, ingest):
    write_cohort(tmp_path, per_type=50, seed=5, prefix="FOLLOWED")
    sheet = pd.read_csv(tmp_path / "samples.tsv", sep="\t")
    sheet[sheet.cancer_type != "SIM-SKIN"].to_csv(tmp_path / "samples.tsv", sep="\t", index=False)
    run("ingest", tmp_path, "--dataset", name, "--namespace", "followed")  # Keys choose the hold-out.
    run("cohort", "create", name, "--dataset", name)
    training = ["train", "arm-counts", "--cohort", name, "--name", name, "--set", "rounds=20"]
    run(*training)
    run("predict", name, "--cohort", name, "--types", "SIM-BRAIN,SIM-COLON")  # It must not bind later calls.
    run("model", "follow", name, "--approval")
    ingest({"samples.tsv": sheet.to_csv(sep="\t", index=False)})
    assert (settled(name, 1), serving(name)) == (["waiting"], 1), sql("SELECT reasons FROM challenge")
    assert f"{name}@2 awaits `model approve {name}`" in command("status").out
    assert sql(f"SELECT count(*) FROM prediction WHERE model = '{name}' AND version = 1") == [(200,)]
    assert sql(f"SELECT count(prior) FROM prediction WHERE model = '{name}' AND release = 2") == [(0,)]
    assert "SIM-SKIN" in command("model", "challenges", name).out

    run("predict", name, "--dataset", name)
    run("model", "approve", name)
    assert (settled(name, 1), serving(name)) == (["promoted"], 2)
    differing = f"""SELECT sample_id, a.cancer_type, b.cancer_type FROM prediction a JOIN prediction b USING (model, sample_id)
                    WHERE model = '{name}' AND (a.version, b.version) = (1, 2) AND a.cancer_type <> b.cancer_type"""
    stored = run("model", "challenges", name)[0]["changed_calls"]
    assert {(own["sample_id"], own["champion_call"], own["challenger_call"]) for own in stored} == set(
        sql(differing)
    )

    run(*training, "--set", "seed=9")  # A version trained by hand keeps off the hold-out too.
    assert patients(name, "test", 1) < patients(name, "test", 2) == patients(name, "test", 3)
    assert run("model", "rollback", name)["version"] == serving(name) == 1
    assert "served before" in refusal("model", "rollback", name)
    assert "awaits approval" in refusal("model", "approve", name)

    run("model", "promote", f"{name}@3")
    settled(name, 1)
    assert sql(f"SELECT count(*) FROM prediction WHERE model = '{name}' AND is_promoted") == [(200,)]

    ingest({"ages.tsv": "sample_id\tage\nFOLLOWED-0001\t99\n"})  # A snapshot, with nothing new to learn.
    assert len(settled(name, 1)) == 1
    assert sql(f"SELECT snapshot FROM cohort WHERE cohort = '{name}'") == [(3,)]

    shown = f"""SELECT EXISTS (SELECT FROM challenge WHERE model = '{name}'), EXISTS (SELECT FROM follower WHERE model = '{name}'),
                       EXISTS (SELECT FROM challenge_call WHERE sample_id LIKE 'FOLLOWED%')"""
    run("dataset", "restrict", name)
    assert sql(shown) == [(False, False, False)]
    run("dataset", "unrestrict", name)
    assert sql(shown) == [(True, True, True)]


def test_a_withdrawn_champion_says_so_and_is_given_no_score(platform, tmp_path, name):
    write_cohort(tmp_path, per_type=20, seed=6, prefix="WITHDRAWN")
    run("ingest", tmp_path, "--dataset", name)
    run("cohort", "create", name, "--dataset", name)
    run("train", "arm-counts", "--cohort", name, "--name", name, "--set", "classifier=knn")
    run("erase", min(patients(name, "train"))[0], "--yes")
    assert run("model", "show", name)["is_withdrawn"]
    assert "is_withdrawn" in command("model", "list").out

    run("model", "follow", name)

    assert (settled(name, 1), serving(name)) == (["promoted"], 2)
    (comparison,) = (own["comparison"] for own in run("model", "challenges", name))
    assert (comparison["champion"]["accuracy"], comparison["p_better"]) == (None, None)
    assert f"{name}@2 replaces {name}@1, which is withdrawn" in command("status").out
    assert command("model", "challenges", name).code == 0


@pytest.fixture(scope="module")
def releases():
    """Real miRNA counts. The second release adds a type and samples, and the third withdraws a type."""
    counts = pd.read_csv(DATA / "tcga/mirna.counts.tsv.gz", sep="\t", index_col=0)
    types = pd.read_csv(DATA / "tcga/samples.tsv", sep="\t", index_col=0).cancer_type
    counts = counts.set_axis(counts.columns.str[:15], axis=1).pipe(
        lambda own: own.loc[:, ~own.columns.duplicated()]
    )
    types = types[[own for own in counts if own.endswith("-01") and own in types]]
    by_type = [types[types == own] for own in types.value_counts().index[:5]]
    sizes = [(20, 20, 20, 0, 10), (30, 30, 30, 20, 10), (34, 34, 34, 20, 0)]
    return counts, [pd.concat([own[:n] for own, n in zip(by_type, row, strict=True)]) for row in sizes]


def table(counts, **options):
    return counts.to_csv(sep="\t", na_rep="NA", **options)


def sheet(types):
    return table(types.rename_axis("sample_id"))


def serve_gdc(server, folder, counts, types):
    for sample, label in types.items():
        columns = {
            "read_count": counts[sample],
            "reads_per_million_miRNA_mapped": counts[sample] / counts[sample].sum() * 1e6,
        }
        content = table(pd.DataFrame(columns | {"cross-mapped": "N"}).rename_axis("miRNA_ID"))
        file_id = server.add_gdc(
            f"{sample}A-01R-0001-13", "miRNA Expression Quantification", "x.txt", content, "CPTAC-3"
        )
        server.hits[file_id]["cases"][0]["diagnoses"][0]["primary_diagnosis"] = label
    return ["--project", "CPTAC-3", "--kind", "mirna"], "histology"


def serve_geo(server, folder, counts, types):
    samples = {
        f"GSM{7000 + counts.columns.get_loc(sample)}": ([f"disease: {label}"], counts[sample].to_dict())
        for sample, label in types.items()
    }
    server.put_series("GSE1", series_matrix("GSE1", samples))
    return ["--series", "GSE1", "--unit", "counts"], "disease"


def serve_cbioportal(server, folder, counts, types):
    described = "cancer_study_identifier: s\ngenetic_alteration_type: MRNA_EXPRESSION\ndata_filename: data_mirna_counts.txt"
    files = {
        "meta_mirna.txt": described,
        "data_mirna_counts.txt": table(counts[types.index].rename_axis("Hugo_Symbol")),
    }
    server.put_study("s", files | {"data_clinical_sample.txt": sheet(types)})
    return ["--study", "s"], None


def serve_xena(server, folder, counts, types):
    server.put_table(
        "mirna", table(np.log2(counts[types.index] + 1)), unit="log2(count+1)", version=str(len(types))
    )
    server.put_table("clinical", sheet(types), type="clinicalMatrix", version=str(len(types)))
    return ["--dataset", "mirna,clinical"], None


def serve_folder(server, folder, counts, types):
    files = {"mirna.counts.tsv": table(counts[types.index]), "samples.tsv": sheet(types)}
    write(folder.with_name(str(len(types))), files)
    folder.with_name("next").symlink_to(str(len(types)))
    folder.with_name("next").rename(folder)
    return ["--path", folder], None


@needs_data
@pytest.mark.parametrize(
    "kind",
    ["geo", *(pytest.param(own, marks=pytest.mark.slow) for own in ("gdc", "cbioportal", "xena", "folder"))],
)
def test_three_releases_need_no_command(server, source, releases, tmp_path, name, kind):
    counts, (first, second, third) = releases

    def serve(types):
        """Between two syncs, as one that straddled a change would publish part of it."""
        staged = Upstream()
        staged.server_close()
        described = globals()[f"serve_{kind}"](staged, tmp_path / "drop", counts, types)
        first_request = re.compile(r"/status|.*/matrix/|/download/mirna.json|/s.tar.gz")

        def turn(request):
            if first_request.fullmatch(request.path) and (request.method, kind) != ("GET", "cbioportal"):
                server.files, server.hits, server.updated = staged.files, staged.hits, staged.updated

        server.hold = turn
        return described

    options, field = serve(first)
    source("--type", kind, *options)
    for label in set(second) if field else ():
        run("source", "rule", "add", name, "--when", f"{field}={label}", "--label", label)
    run("source", "set", name, "--schedule", "*/3 * * * * *")
    patiently(lambda: sql(f"SELECT 1 FROM release WHERE dataset = '{name}'"))
    run("cohort", "create", name, "--dataset", name)
    run("train", "ensemble", "--cohort", name, "--name", name)
    run("model", "follow", name)
    first_members = sql(
        f"SELECT sample_id, cancer_type FROM cohort_member WHERE cohort = '{name}' ORDER BY 1"
    )

    serve(second)
    assert (settled(name, 1), serving(name)) == (["promoted"], 2)
    serve(third)
    assert (settled(name, 2), serving(name)) == (["promoted", "refused"], 2)

    assert sql(f"SELECT release, change, count(*) FROM release_diff WHERE dataset = '{name}' GROUP BY 1, 2 ORDER BY 1, 2") == [
        (1, "added", 70), (2, "added", 50), (3, "added", 12), (3, "withdrawn", 10)
    ]  # fmt: skip
    assert (
        "cannot call"
        in sql(f"SELECT reasons[1] FROM challenge WHERE model = '{name}' AND challenger = 3")[0][0]
    )
    assert not patients(name, "test") & patients(name, "train")
    assert sql(f"SELECT count(*) FROM prediction WHERE model = '{name}' AND is_promoted") == [(len(third),)]
    assert first_members == sql(
        f"SELECT sample_id, cancer_type FROM cohort_member WHERE cohort = '{name}' AND snapshot = 1 ORDER BY 1"
    )
    assert {"model_promoted", "model_refused"} <= {
        own["kind"] for own in run("status")["events"] if own["subject"] == name
    }
