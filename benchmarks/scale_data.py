"""A large installation: eleven copies of TCGA's DNA under other barcodes, and ten models' calls on each sample."""

import tempfile
from importlib.resources import files
from pathlib import Path

import psycopg

from dna import copied
from harness import command, settle
from primarysite.settings import Settings

MODELS = 10
JOBS = 50_000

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


def fill(settings: Settings, tcga: Path) -> None:
    """Ten copies are the dataset and cohort `tcga`, and one the dataset and cohort `study`."""
    for dataset, copies in (("tcga", range(10)), ("study", range(10, 11))):
        with tempfile.TemporaryDirectory() as folder:
            command("ingest", copied(tcga, Path(folder), copies), "--dataset", dataset)
        command("cohort", "create", dataset, "--dataset", dataset)
    starter = str(files("primarysite.models") / "data" / "starter.bundle")
    for number in range(1, MODELS + 1):
        command("model", "import", starter, "--name", f"model{number}")
    command("predict", "model1", "--dataset", "study")
    with psycopg.connect(settings.database(), autocommit=True) as connection:
        for version in range(1, MODELS + 1):
            connection.execute(_COPY_CALLS, {"version": version})
        connection.execute(_OLD_JOBS, {"jobs": JOBS})
    settle(settings)
