"""The benchmark's cohorts. They are read, learnt from and classified as the product does it."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from primarysite.formats.intake import Intake, read_files
from primarysite.formats.options import ReadOptions
from primarysite.formats.paths import files_under
from primarysite.formats.samples import samples_of
from primarysite.genome.panels import packaged_panels
from primarysite.measurements import NORMAL_LABEL, Kind, Sample, Source, no_progress
from primarysite.models.bundle import Bundle
from primarysite.models.classify import calls_for
from primarysite.models.train import train
from primarysite.recipes import ensemble
from primarysite.recipes.contract import Call


@dataclass(frozen=True)
class Cohort:
    samples: list[Sample]
    source: Source

    def where(self, test: Callable[[Sample], object]) -> "Cohort":
        return replace(self, samples=list(filter(test, self.samples)))

    def having(self, *kinds: Kind) -> "Cohort":
        return self.where(lambda sample: sample.assays.keys() >= set(kinds))

    def changed(self, change: Callable[[Sample], Sample]) -> "Cohort":
        return replace(self, samples=list(map(change, self.samples)))

    def only(self, *kinds: Kind, sex: bool = False) -> "Cohort":
        def cut(sample: Sample) -> Sample:
            assays = {kind: assay for kind, assay in sample.assays.items() if kind in kinds}
            return replace(sample, assays=assays, sex=sample.sex if sex else None)

        return self.changed(cut).where(lambda sample: sample.assays)

    def on_panel(self, name: str | None) -> "Cohort":
        def named(sample: Sample) -> Sample:
            genes = packaged_panels()[name] if name else None
            assay = replace(sample.assays[Kind.MUTATIONS], panel=name, panel_genes=genes)
            return replace(sample, assays={**sample.assays, Kind.MUTATIONS: assay})

        return self.having(Kind.MUTATIONS).changed(named)

    def model(self, members: int | None = None) -> Bundle:
        settings = ensemble.Settings.parse({"test_fraction": 0} | ({"members": members} if members else {}))
        features = ensemble.features(self.samples, self.source, no_progress)
        return train("benchmark", "ensemble", settings, self.samples, features).bundle

    def calls(self, model: Bundle, prior: Mapping[str, float] | None = None) -> list[Call]:
        return calls_for(
            model, self.samples, ensemble.features(self.samples, self.source, no_progress), prior
        )


@dataclass
class Data:
    folder: Path
    work: Path
    members: int | None
    stack: ExitStack
    opened: dict[str, Intake] = field(default_factory=dict)

    def intake(self, name: str) -> Intake:
        if name not in self.opened:
            self.opened[name] = self.stack.enter_context(
                read_files(files_under([self.folder / name]), ReadOptions())
            )
            self.opened[name].require_valid()
        return self.opened[name]

    def model(self, name: str, cohort: Cohort) -> Bundle:
        if not (path := self.work / f"{name}.bundle").exists():
            path.write_bytes(cohort.model(self.members).to_bytes())
        return Bundle.read(path)

    def everyone(self, name: str) -> Cohort:
        cohort = Cohort(samples_of(self.intake(name)), self.intake(name))
        if name.startswith("external/panel"):  # Their sheets name no patients; the ids do.
            return cohort.changed(lambda sample: replace(sample, patient_key=sample.sample_id[:9]))
        return cohort.changed(
            lambda sample: sample if sample.is_tumour else replace(sample, label=NORMAL_LABEL)
        )

    def tumours(self, name: str) -> Cohort:
        return self.everyone(name).where(lambda sample: sample.is_tumour)
