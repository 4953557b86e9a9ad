import pytest

from support import IDH1, maf, run, sql, write

HOSTILE = "=1+1&<img/src=x>/../é"


@pytest.fixture(scope="session")
def address(trained):
    return run("status")["api_url"]


@pytest.fixture(scope="session")
def hostile():
    return HOSTILE


@pytest.fixture(scope="session")
def paths(trained, simulated, tmp_path_factory):
    """One of each page. In the dataset `shown`, a brain tumour is relabelled, and one id is awkward."""
    ((brain,),) = sql(
        """SELECT sample_id FROM prediction WHERE dataset = 'sim' AND model = 'sim' AND version = 1
           AND cancer_type = 'SIM-BRAIN' ORDER BY probability DESC LIMIT 1"""
    )
    files = {
        path.name: "".join(
            line.replace(brain, "SWAPPED")
            for number, line in enumerate(path.read_text().splitlines(True))
            if not number or line.startswith(brain)
        )
        for path in simulated.iterdir()
    }
    files["odd.maf"] = maf(f"{HOSTILE} {IDH1}")
    sheet = f"sample_id,cancer_type,<b>\nSWAPPED,SIM-SKIN,\n{HOSTILE},<i>x,<script>\n"
    for own in (files, {"s.csv": sheet}):
        run("ingest", write(tmp_path_factory.mktemp("shown"), own), "--dataset", "shown")
    run("predict", "sim@1", "--dataset", "shown")
    ((prediction,),) = sql("SELECT id FROM prediction WHERE dataset = 'shown' AND sample_id = 'SWAPPED'")
    return [
        *("/", "/predictions", "/disagreements", f"/predictions/{prediction}"),
        *("/samples?dataset=shown", "/sample?dataset=shown&id=SWAPPED"),
        *("/datasets", "/datasets/shown", "/datasets/shown/2", "/cohorts", "/cohorts/sim"),
        *("/models", "/models/sim@1", "/models/sim/versions", "/jobs", "/sources"),
    ]
