"""Every figure of docs/classifier.md: cross-validation on TCGA, other centres' tumours, and honesty.

python benchmarks/accuracy.py ../shared/data --work DIR

Each section keeps its model and calls in DIR, so a run can be resumed, or split with --only.
"""

import argparse
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

import accuracy_spikes as spikes
from accuracy_cohorts import Cohort, Data
from accuracy_report import report
from primarysite.formats.intake import Intake
from primarysite.genome.cancer_types import ONLY_IN
from primarysite.learning.splits import folds
from primarysite.measurements import Kind
from primarysite.models.bundle import Bundle, starter
from primarysite.recipes.contract import CONFIDENT, Call

Records = Iterator[pd.DataFrame]

FOLDS, LEFT_OUT_GROUPS = 5, 4
MUTATIONS, BOTH = (Kind.MUTATIONS,), (Kind.MUTATIONS, Kind.SEGMENTS)
DNA = (*BOTH, Kind.SBS96)
TCGA_DNA, TCGA_MUTATIONS = "TCGA: mutations, segments, spectrum, sex", "TCGA: mutations only"
EXTERNAL = {
    "exome": "Other centres: exomes",
    "panel": "Other centres: panel with segments",
    "panel-snv": "Other centres: panel, SNVs only",
}
LEFT_OUT = "A type left out of training: DNA and sex"
PER_TYPE = [TCGA_DNA, TCGA_MUTATIONS, "TCGA: miRNA", *EXTERNAL.values(), LEFT_OUT]


def record(
    topic: str, test: str, cohort: Cohort, calls: Sequence[Call], holds: object = False
) -> pd.DataFrame:
    rows = [
        {
            "patient": sample.patient_key,
            "label": sample.label or "",
            "called": call.cancer_type or "",
            "probability": call.probabilities.get(call.cancer_type or "", 0.0),
            "confident": call.status == CONFIDENT,
            "in_set": sample.label in call.prediction_set,
            "set_size": len(call.prediction_set),
        }
        for sample, call in zip(cohort.samples, calls, strict=True)
    ]
    return pd.DataFrame(rows).assign(topic=topic, test=test, holds=holds)


def scored(
    model: Bundle, topic: str, test: str, cohort: Cohort, prior: Mapping[str, float] | None = None
) -> pd.DataFrame:
    return record(topic, test, cohort, cohort.calls(model, prior))


def split(cohort: Cohort, fold: int) -> tuple[Cohort, Cohort]:
    own = folds([s.label for s in cohort.samples], [s.patient_key for s in cohort.samples], FOLDS, seed=1)
    tested = {
        sample.patient_key for sample, number in zip(cohort.samples, own, strict=True) if number == fold
    }
    return cohort.where(lambda s: s.patient_key not in tested), cohort.where(
        lambda s: s.patient_key in tested
    )


def unrecorded(cohort: Cohort) -> Cohort:
    """Normal tissue that no sheet gives away."""
    return cohort.where(lambda sample: not sample.is_tumour).changed(
        lambda sample: replace(sample, is_tumour=True)
    )


def cross_validation(data: Data, fold: int) -> Records:
    training, test = split(data.tumours("tcga"), fold)
    model = data.model(f"fold-{fold}", training)
    score = partial(scored, model)
    dna, mirna = test.having(*BOTH), test.having(*BOTH, Kind.MIRNA)
    yield score("headline", TCGA_DNA, dna.only(*DNA, sex=True))
    yield score("headline", TCGA_MUTATIONS, test.only(*MUTATIONS))
    yield score("headline", "TCGA: miRNA", test.only(Kind.MIRNA))
    yield score("headline", "TCGA: DNA and miRNA", mirna.only(*DNA, Kind.MIRNA, sex=True))
    yield score(
        "mixes", "TCGA: DNA and miRNA, GBM ruled out", mirna.only(*DNA, Kind.MIRNA, sex=True), {"GBM": 0}
    )
    yield score("mixes", "TCGA: mutations and segments", dna.only(*BOTH))
    yield score("mixes", "TCGA: segments", test.only(Kind.SEGMENTS))
    yield score("mixes", "TCGA: copy number by gene", test.only(Kind.GENE_COPY_NUMBER))
    yield score("mixes", "TCGA: spectrum", test.only(Kind.SBS96))
    yield score("mixes", "TCGA: cut to IMPACT341, with segments", dna.only(*BOTH).on_panel("IMPACT341"))
    yield score("mixes", "TCGA: mRNA, 19 types", test.only(Kind.MRNA))

    for before, base, added in [
        ("Mutations", MUTATIONS, (Kind.SEGMENTS,)),
        ("Mutations and segments", BOTH, (Kind.SBS96,)),
        ("Mutations and segments", BOTH, (Kind.MIRNA,)),
        ("Mutations and segments", BOTH, (Kind.MRNA,)),
        ("Mutations and segments", BOTH, (Kind.METHYLATION,)),
        ("miRNA", (Kind.MIRNA,), BOTH),
        ("miRNA", (Kind.MIRNA,), (Kind.MRNA,)),
    ]:
        own = test.having(*base, *added)
        was_right = [
            c.cancer_type == s.label for s, c in zip(own.samples, own.only(*base).calls(model), strict=True)
        ]
        yield record(
            "additions",
            f"{before} + {', '.join(added)}",
            own,
            own.only(*base, *added).calls(model),
            was_right,
        )

    normals = unrecorded(data.everyone("tcga")).where(
        lambda s: s.patient_key in {t.patient_key for t in test.samples}
    )
    for kind in (Kind.MIRNA, Kind.MRNA):
        yield score("no cancer", f"Normal tissue's {kind}, model without normals", normals.only(kind))
    if fold == 0:
        yield from messy_input(model, data.intake("tcga"), test)


def messy_input(model: Bundle, intake: Intake, test: Cohort) -> Records:
    exomes = test.having(*BOTH).only(*BOTH)
    inputs = {
        "Exome": exomes.only(*MUTATIONS),
        "Exome, segments": exomes,
        "Panel, segments": exomes.on_panel("IMPACT468"),
    }
    for name, cohort in inputs.items():
        for fault, source in {"none": intake, **spikes.faults(intake)}.items():
            yield scored(model, "faults", f"{name}: {fault}", replace(cohort, source=source))
        for what, source in spikes.non_tumours(intake).items():
            yield scored(model, "no cancer", f"{name}: {what}", replace(cohort, source=source))
    yield scored(
        model, "faults", "Exome, segments: no annotation", replace(exomes, source=spikes.unannotated(intake))
    )
    noise = spikes.non_tumours(intake)["noise"]
    for kind in (Kind.MIRNA, Kind.MRNA):
        yield scored(model, "no cancer", f"{kind}: noise", replace(test.only(kind), source=noise))

    other_sex = {"male": "female", "female": "male"}
    swapped = test.having(*BOTH).only(*BOTH, sex=True).where(lambda s: s.sex and s.label in ONLY_IN)
    swapped = swapped.changed(lambda sample: replace(sample, sex=other_sex[str(sample.sex)]))
    calls = swapped.calls(model)
    ruled_out = [
        call.probabilities[str(s.label)] == 0 for s, call in zip(swapped.samples, calls, strict=True)
    ]
    yield record("checks", "The other sex rules out a type of one sex", swapped, calls, ruled_out)
    some = replace(exomes, samples=exomes.samples[:50])
    alone = [replace(some, samples=[sample]).calls(model)[0].probabilities for sample in some.samples]
    calls = exomes.calls(model)[:50]
    same = [own == call.probabilities for own, call in zip(alone, calls, strict=True)]
    yield record("checks", "The same probabilities alone as in a batch", some, calls, same)


def left_out_types(data: Data, group: int) -> Records:
    """Types are dealt in alphabetical order, which leaves each one's closest relative in training."""
    cohort = data.tumours("tcga").only(*DNA, sex=True)
    types = sorted({str(sample.label) for sample in cohort.samples})[group::LEFT_OUT_GROUPS]
    model = data.model(f"left-out-{group}", cohort.where(lambda sample: sample.label not in types))
    yield scored(
        model, "left out", LEFT_OUT, cohort.where(lambda sample: sample.label in types).having(*BOTH)
    )


def other_centres(data: Data) -> Records:
    """With the starter model, which is the same recipe on all of TCGA's DNA."""
    model = starter()
    without = dict(zip(model.manifest.classes, 1 / model.classifier.panel_prior, strict=True))  # type: ignore[attr-defined]
    for name, test in EXTERNAL.items():
        cohort = data.tumours(f"external/{name}")
        yield scored(model, "headline", test, cohort)
        if "panel" in name:
            yield scored(model, "mixes", f"{test}, under the exomes' prior", cohort, without)
    yield scored(
        model, "no cancer", "A panel that is not named", data.tumours("external/panel").on_panel(None)
    )

    hg38 = data.tumours("unknown/tcga-hg38")
    ids = {sample.sample_id for sample in hg38.samples}
    hg19 = data.tumours("unknown/tcga").only(*MUTATIONS).where(lambda sample: sample.sample_id in ids)
    hg38 = hg38.where(lambda sample: sample.sample_id in {own.sample_id for own in hg19.samples})
    old, new = hg19.calls(model), hg38.calls(model)
    same = [first.cancer_type == second.cancer_type for first, second in zip(old, new, strict=True)]
    either = [CONFIDENT in (first.status, second.status) for first, second in zip(old, new, strict=True)]
    yield record("checks", "hg19 and hg38 calls agree, if either is confident", hg38, new, same)[either]
    yield record("checks", "hg19 and hg38 calls agree", hg38, new, same)


def rna(data: Data) -> Records:
    cohorts = [data.everyone(f"external/rna-{name}") for name in ("colorectal", "kidney-ffpe", "thyroid")]
    model = data.tumours("tcga").only(Kind.MRNA).model()
    with_normals = data.everyone("tcga").only(Kind.MRNA).model()
    for cohort in cohorts:
        tumours = cohort.where(lambda sample: sample.is_tumour)
        yield scored(model, "headline", "Other centres: RNA", tumours)
        yield scored(with_normals, "mixes", "Other centres: RNA, model with normals", tumours)
        yield scored(
            model, "no cancer", "Other centres' normal RNA, model without normals", unrecorded(cohort)
        )
        yield scored(
            with_normals, "no cancer", "Other centres' normal RNA, model with normals", unrecorded(cohort)
        )
    for kind in (Kind.MIRNA, Kind.MRNA):
        training, test = split(data.everyone("tcga").only(kind), 0)
        yield scored(
            training.model(data.members),
            "no cancer",
            f"Normal tissue's {kind}, model with normals",
            unrecorded(test),
        )


SECTIONS: dict[str, Callable[[Data], Records]] = {
    **{f"fold-{fold}": partial(cross_validation, fold=fold) for fold in range(FOLDS)},
    "other-centres": other_centres,
    "rna": rna,
    **{f"left-out-{group}": partial(left_out_types, group=group) for group in range(LEFT_OUT_GROUPS)},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--only", nargs="*", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--members", type=int, help="Fewer than the default make cross-validation quicker.")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    paths = {name: options.work / f"{name}.parquet" for name in SECTIONS}
    with ExitStack() as stack:
        data = Data(options.data, options.work, options.members, stack)
        for name in options.only:
            if not paths[name].exists():
                pd.concat(SECTIONS[name](data)).to_parquet(paths[name])
    if missing := [name for name, path in paths.items() if not path.exists()]:
        print(f"Not yet run: {', '.join(missing)}.\n")
    print(report(pd.concat(pd.read_parquet(path) for path in paths.values() if path.exists()), PER_TYPE))


if __name__ == "__main__":
    main()
