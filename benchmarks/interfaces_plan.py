"""What interfaces.py times. `tcga` is the largest dataset and cohort, `study` a tenth of it, and `{new}` always small.

A command after a hyphen only prepares for the next.
"""

from collections.abc import Iterator
from typing import Any

import typer.main

from primarysite.cli.main import app


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.strip().splitlines()]


COMMANDS = _lines("""
    status
    up
    validate {example}
    classify {example} --panel IMPACT341
    classify {example} --panel IMPACT341 --report {folder}/reports
    sql VALUES(1)
    reference add {folder}/sets.gmt
    ingest {folder}/simulated --dataset {new}
    ingest {folder}/fix.csv --dataset {new}
    ingest {folder}/four --dataset tcga
    dataset list
    release list
    release diff {new}
    release revert {new} --to 1
    release prune {new} --keep 3 --yes
    cohort create {new}-all --dataset tcga
    cohort create {new} --dataset {new}
    cohort list
    cohort show tcga
    featurize arm-counts --cohort study
    train arm-counts --cohort {new} --name {new} --set rounds=10
    train arm-counts --cohort {new} --name {new} --set rounds=200 --folds 10 --no-wait
    job cancel {job_id}
    job retry {job_id}
    job show {job_id}
    job list
    evaluate {new} --cohort {new}
    compare arm-counts:rounds=5 {new} --cohort {new} --folds 2
    comparison list
    comparison show {comparison}
    predict {new} --dataset study
    prediction list --model site --sample {sample}
    prediction list --model site --dataset study
    report {folder}/reports --id {prediction}
    model list
    model show {new}
    model promote {new}@2
    model rollback {new}
    analyse {new} --only enrichment
    model analysis {new}
    model figures {new} {folder}/figures
    model export site {folder}/model.bundle
    model import {starter} --name {new}-imported
    predict {new}-imported --dataset study
    ingest {folder}/four --dataset study
    predict {new}-imported --dataset study --wait
    train ensemble --cohort {new} --name {new}-ensemble
    export study {folder}/study.maf
    export tcga {folder}/tcga.seg
    export study {folder}/study
    export tcga {folder}/tcga.h5ad --kind methylation
    open
    source add {new}-drop --type folder --path {folder}/simulated --settle 0 --schedule off
    source set {new}-drop --max-removal 0.5
    source check {new}-drop
    source sync {new}-drop
    source show {new}-drop
    source list
    source unlabelled {new}-drop
    source correct {new}-drop {own} --label SIM-SKIN
    source exclude {new}-drop {other}
    source corrections {new}-drop
    source reset {new}-drop {own}
    source rule add {new}-drop --when sex=male --label SIM-SKIN
    source rule list {new}-drop
    source rule remove {new}-drop {rule}
    - source set {new}-drop --path {folder}/fewer
    - source sync {new}-drop
    source approve {new}-drop
    source remove {new}-drop
    token create {new}
    token list
    dataset restrict {new}
    dataset grant {new} {new}
    dataset revoke {new} {new}
    dataset unrestrict {new}
    token revoke {new}
    analyst add {new}
    analyst list
    analyst harden
    analyst remove {new}
    erase {other} --dataset {new} --yes
    cohort follow {new}
    model follow {new}
    model follow {new} --stop
    cohort follow {new} --stop
    - ingest {folder}/unlabelled --dataset {new}-more
    - cohort create {new}-more --dataset {new}-more
    - train arm-counts --cohort {new}-more --name {new}-yes --set rounds=20
    - train arm-counts --cohort {new}-more --name {new}-no --set rounds=20
    - model follow {new}-yes --approval
    - model follow {new}-no --approval
    - ingest {folder}/labels.tsv --dataset {new}-more
    model challenges {new}-yes
    model approve {new}-yes
    model reject {new}-no
    audit
""")

# These stop the services, or replace the database.
UPKEEP = _lines("""
    serve check worker
    upgrade
    backup {folder}/all.backup
    restore {folder}/all.backup --replace
    down
    up
    demo
""")

ROUTES = _lines("""
    GET /healthz
    GET /readyz
    GET /metrics
    GET /v1/cohorts
    GET /v1/cohorts/tcga/composition
    GET /v1/predictions
    GET /v1/predictions?sample_id={sample}
    GET /v1/samples
    GET /v1/models
    GET /v1/releases
    GET /v1/jobs
    GET /v1/jobs/1
    GET /v1/audit
    POST /v1/classify?panel=IMPACT341
    POST /v1/ingest?dataset={new}-api
    POST /v1/jobs {"kind": "predict", "model": "site", "dataset": "study"}
    POST /v1/jobs/{job_id}/cancel
    POST /v1/jobs/{job_id}/retry
    POST /v1/jobs/{job_id}/cancel
""")

PAGES = _lines("""
    GET /sign-in
    GET /
    POST /classify?panel=IMPACT341
    GET /predictions
    GET /predictions?q={sample}
    GET /predictions?q=TCGA-03
    GET /predictions?model=site@1&table=predictions&sort=probability
    GET /predictions?model=site@1&dataset=study&csv=predictions
    GET /disagreements
    GET /predictions/{prediction}
    GET /samples
    GET /samples?q={sample}
    GET /samples?dataset=tcga&csv=samples
    GET /sample?dataset=tcga&id={sample}
    GET /datasets
    GET /datasets/tcga
    GET /datasets/tcga/1
    GET /cohorts
    GET /cohorts/tcga
    GET /cohorts/tcga?sex=male
    GET /models
    GET /models/{new}
    GET /models/{new}/figures/test-confusion.svg
    GET /models/{new}/versions
    GET /comparisons/{comparison}
    GET /jobs
    GET /sources
""")

PYTHON = _lines("""
    primarysite.classify(example, panel="IMPACT341")
    primarysite.classify(example, panel="IMPACT341", report=folder / "reports")
    store.sql("SELECT * FROM sample WHERE dataset = 'tcga'")
    store.samples("tcga")
    store.releases()
    store.cohorts()
    store.models()
    store.jobs()
    store.predictions("site", "tcga")
    store.probabilities("site", "tcga")
    store.cohort("tcga")
    store.mutations("study")
    store.segments("study")
    store.matrix("tcga", "methylation")
    store.feature_statistics("tcga", "methylation")
    store.export("study", folder / "x.parquet", "segments", force=True)
    store.report(folder / "reports", sample, "tcga", "site")
    store.ingest(folder / "simulated", new + "-py", wait=True)
    store.create_cohort(new + "-py", new + "-py", wait=True)
    store.train("arm-counts", new + "-py", new + "-py", rounds=10, wait=True)
    store.evaluate(new + "-py", new + "-py", wait=True)
    store.compare(["arm-counts:rounds=5", new + "-py"], new + "-py", folds=2, wait=True)
    store.predict(new + "-py", new + "-py", wait=True)
""")

VIEW_FILTERS = {
    "sample_id": "WHERE sample_id = '{sample}'",
    "prediction_id": "WHERE prediction_id = {prediction}",
    "gene": "WHERE gene = 'IDH1'",
}


def commands_left_out() -> list[str]:
    def leaves(group: Any, above: str = "") -> Iterator[str]:
        for name, own in group.commands.items():
            yield from leaves(own, f"{above}{name} ") if hasattr(own, "commands") else [above + name]

    every = leaves(typer.main.get_command(app))
    return [
        name for name in every if not any(f"{line} ".startswith(f"{name} ") for line in COMMANDS + UPKEEP)
    ]
