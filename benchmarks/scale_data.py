"""A large installation: eleven copies of TCGA's DNA under other barcodes, and ten models' calls on each sample."""

import tempfile
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import psycopg

from dna import copied
from harness import command, settle
from primarysite.settings import Settings

MODELS = 10
JOBS = 50_000
GENES = ["EGFR", "ESR1", "GATA3", "IDH1", "KRAS", "MGMT", "PTEN", "TP53"]

# A call on the study stands for the same patient in each copy. `TCGA-10-` begins the study's barcodes.
_COPY_CALLS = """
    INSERT INTO store.prediction (version_id, dataset_id, release, sample_id, cancer_type, probability, status, reason,
                                  trained_on_patient, probabilities, prediction_set, warnings, evidence, input_hash)
    SELECT %(version)s, s.dataset_id, 1, s.sample_id, p.cancer_type, p.probability, p.status, p.reason,
           p.trained_on_patient, p.probabilities, p.prediction_set, p.warnings, p.evidence, p.input_hash
    FROM store.sample s JOIN store.prediction p ON p.sample_id = 'TCGA-10-' || substr(s.sample_id, 9) AND p.version_id = 1
    WHERE p.dataset_id <> s.dataset_id OR %(version)s > 1
    ORDER BY s.dataset_id, s.sample_id
"""
_OLD_JOBS = """
    INSERT INTO store.job (kind, parameters, dataset_ids, state, attempts, attempts_allowed, error, finished_at)
    SELECT 'predict', '{}', '{1}', CASE WHEN n %% 500 = 0 THEN 'failed' ELSE 'succeeded' END, 1, 3,
           CASE WHEN n %% 500 = 0 THEN 'Simulated.' END, now() - (%(jobs)s - n) * interval '10 minutes'
    FROM generate_series(1, %(jobs)s) n
"""


def _simulate_more(folder: Path, probes: list[str]) -> None:
    """Survival, and a few random betas and expression levels, for every sample."""
    rng = np.random.default_rng(0)
    sheet = pd.read_csv(folder / "samples.tsv", sep="\t", dtype=str)
    patients, _ = pd.factorize(sheet["patient_id"])
    days = rng.integers(1, 5000, len(sheet))[patients]
    sheet.assign(survival_days=days, survival_event=days % 2).to_csv(
        folder / "samples.tsv", sep="\t", index=False
    )
    for name, features, scale in (("methylation.betas", probes, 1), ("mrna.tpm", GENES, 100)):
        values = (scale * rng.random((len(sheet), len(features)))).round(3)
        pd.DataFrame(values.T, pd.Index(features, name="id"), sheet["sample_id"]).to_csv(
            folder / f"{name}.tsv", sep="\t"
        )


def fill(settings: Settings, tcga: Path) -> None:
    """Ten copies are the dataset and cohort `tcga`, and one the dataset and cohort `study`."""
    manifest = tcga.parent / "reference" / "hm450.hg19.tsv.gz"
    command("reference", "add", manifest)
    probes = [
        row["probe_id"]
        for row in command("sql", "SELECT probe_id FROM probe WHERE gene = 'MGMT' OR probe_id = 'cg00027083'")
    ]
    for dataset, copies in (("tcga", range(10)), ("study", range(10, 11))):
        with tempfile.TemporaryDirectory() as folder:
            _simulate_more(copied(tcga, Path(folder), copies), probes)
            command("ingest", folder, "--dataset", dataset)
        command("cohort", "create", dataset, "--dataset", dataset)
    starter = str(files("primarysite.models") / "data" / "starter.bundle")
    for number in range(1, MODELS + 1):
        command("model", "import", starter, "--name", "site" if number == 1 else f"model{number}")
    command("predict", "site", "--dataset", "study")
    with psycopg.connect(settings.database(), autocommit=True) as connection:
        for version in range(1, MODELS + 1):
            connection.execute(_COPY_CALLS, {"version": version})
        connection.execute(_OLD_JOBS, {"jobs": JOBS})
    settle(settings)
