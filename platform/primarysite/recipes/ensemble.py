"""The default recipe: committees of small networks for DNA and for each matrix, joined and calibrated.

1. A tumour's mutations, copy number and spectrum go to two committees, with flags for what was not measured.
   One trains mostly on copies that are cut down to panels and perturbed as other laboratories would.
2. Each kind of expression, and methylation, has a committee of its own.
3. Every member leaves some patients out. From its answers on them, a jury learns for each mix of inputs how
   to weigh the kinds, what sex adds, and when a call is confident.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from primarysite.errors import PrimarysiteError
from primarysite.features import dna, levels
from primarysite.learning.committee import Schedule
from primarysite.measurements import Progress, Sample, Source
from primarysite.recipes.ensemble_parts.classifier import Ensemble
from primarysite.recipes.ensemble_parts.dna_training import fit_dna, with_flood_watch
from primarysite.recipes.ensemble_parts.jury import Jury
from primarysite.recipes.ensemble_parts.matrix_model import fit_matrix
from primarysite.recipes.ensemble_parts.plan import HeldOut, Plan
from primarysite.recipes.ensemble_parts.reading import Reading
from primarysite.recipes.ensemble_parts.selection import telling_features
from primarysite.recipes.ensemble_parts.storage import from_files
from primarysite.recipes.outlines.ensemble import KINDS as KINDS
from primarysite.recipes.outlines.ensemble import Settings

FEATURES_VERSION = 1


def features(samples: Sequence[Sample], source: Source, progress: Progress) -> pa.Table:
    columns = dna.dna_columns(samples, source, progress)
    for kind in levels.KINDS:
        columns |= levels.level_columns(samples, kind, source, progress)
    return pa.table(columns)


def lacks(samples: Sequence[Sample], features: pa.Table) -> list[str | None]:
    has_matrix = np.any([np.asarray(features[kind.value].is_valid()) for kind in levels.KINDS], axis=0)
    nothing = (
        "It has no mutations, copy number, spectrum, methylation, or expression in counts, TPM or the like."
    )
    return [
        None if matrix or not reading.is_empty else " ".join(reading.notes) or nothing
        for reading, matrix in zip(Reading.of(samples, features), has_matrix, strict=True)
    ]


def fit(samples: Sequence[Sample], features: pa.Table, settings: Settings, progress: Progress) -> Ensemble:
    plan = Plan.of(samples, settings.members, settings.seed)
    schedule = Schedule(settings.epochs, settings.units)

    def stage(name: str) -> tuple[np.random.Generator, Callable[[float], None]]:
        # A stream of random numbers each, so that one kind's draws do not depend on another's.
        return np.random.default_rng([settings.seed, *name.encode()]), partial(progress, f"fitting {name}")

    readings = Reading.of(samples, features)
    rows = np.flatnonzero([not reading.is_empty for reading in readings])
    dna_model, dna_opinions = None, {}
    if plan.take(rows).has_rival_types:
        own = features.drop_columns(list(levels.KINDS)).take(rows)
        read = [readings[row] for row in rows]
        dna_model, held_out = fit_dna(read, own, plan.take(rows), schedule, *stage("DNA"))
        dna_model = with_flood_watch(dna_model, read, own, plan.take(rows), stage("floods")[0])
        dna_opinions = {mix: opinions.among(rows) for mix, opinions in held_out.items()}

    matrices, opinions = [], dict[str, HeldOut]()
    for kind in levels.KINDS:
        rows = np.flatnonzero(np.asarray(features[kind.value].is_valid()))
        own = levels.of_kind(features, kind)
        if plan.take(rows).has_rival_types and (chosen := telling_features(own, kind, plan.take(rows))).names:
            model, answers = fit_matrix(kind, chosen, own, plan.take(rows), schedule, *stage(kind))
            matrices.append(model)
            opinions[kind] = answers.among(rows)
    if not dna_model and not matrices:
        raise PrimarysiteError("No kind of data was measured in two types, so nothing can tell them apart.")

    progress("calibrating", 0)
    jury = Jury.fit(samples, plan, dna_opinions, opinions)
    saw_panels = any(reading.panel and not reading.doubts for reading in readings)
    return Ensemble(plan.classes, plan.shares, dna_model, matrices, jury, saw_panels)


def load(files: Mapping[str, bytes], classes: list[str]) -> Ensemble:
    model = from_files(Ensemble, files)
    if model.classes != classes:
        raise ValueError("its model and its manifest name different types")
    return model
