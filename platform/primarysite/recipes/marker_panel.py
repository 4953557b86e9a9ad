"""A small panel of tissue-specific markers, ranked by MFMD, under any of eight classifiers."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.impute import KNNImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from primarysite.genome.probes import probe_annotation
from primarysite.learning import comparators
from primarysite.learning.columns import Matrix, View
from primarysite.learning.components import PrincipalComponents
from primarysite.learning.screens import MFMD, ProbeFilter, TTestScreen
from primarysite.measurements import Kind
from primarysite.recipes import profiles
from primarysite.recipes.outlines.marker_panel import KINDS, Settings
from primarysite.recipes.paper import Method
from primarysite.recipes.study import Part, Study

features, lacks = profiles.features, profiles.lacks
FEATURES_VERSION = 1

_SIZES = (10, 20, 50, 100, 200, 500, 1000, 2000)
_PROMOTER = ("TSS1500", "TSS200")


def estimator(settings: Settings) -> Pipeline:
    panel = []
    if settings.markers != "all":
        panel = [
            TTestScreen(settings.fdr),
            MFMD(settings.markers, settings.f_weight, settings.distance_weight),
        ]
    return make_pipeline(
        ProbeFilter(settings.most_missing),
        *profiles.scale(settings),
        *panel,
        KNNImputer(n_neighbors=settings.neighbours),
        *([PrincipalComponents(settings.variance)] if settings.variance < 1 else []),
        _classifier(settings),
    )


def _classifier(settings: Settings) -> BaseEstimator:
    if settings.classifier == "linear-svm":  # One against the rest, as in the paper.
        return LinearSVC(random_state=settings.seed)
    return comparators.COMPARATORS[settings.classifier](settings.seed)


def _ranked(study: Study) -> pd.DataFrame | None:
    """Every feature that passed the t-tests, best first."""
    steps = study.pipeline.named_steps
    if "mfmd" not in steps:
        return None
    names = steps["probefilter"].get_feature_names_out()[steps["ttestscreen"].support_]
    table = pd.DataFrame({"feature": names, "score": steps["mfmd"].scores_})
    return table.sort_values("score", ascending=False, kind="stable")


def markers(study: Study) -> pd.DataFrame | None:
    ranked = _ranked(study)
    return None if ranked is None else ranked.head(study.settings.markers).reset_index(drop=True)


def regions(study: Study) -> pd.DataFrame | None:
    """The chosen CpGs by gene region and by relation to an island, beside all that were measured."""
    if study.settings.kind != Kind.METHYLATION or (chosen := markers(study)) is None:
        return None
    measured = probe_annotation(study.pipeline[0].get_feature_names_out())
    no_region = measured["gene"].isna().map({True: "no gene", False: "not stated"})
    region = measured["region"].replace(_PROMOTER, "promoter").fillna(no_region)
    places = {"region": region.where(measured["island"].notna()), "island": measured["island"]}
    is_chosen = pd.Series(measured.index.isin(chosen["feature"]), measured.index)
    tables = {
        by: is_chosen.groupby(place.fillna("not on 450K").rename("place")).agg(markers="sum", measured="size")
        for by, place in places.items()
    }
    table: pd.DataFrame = pd.concat(tables, names=["by"]).reset_index()
    return table.assign(
        share=table["markers"] / len(chosen), share_of_measured=table.pop("measured") / len(measured)
    )


def panel_size(study: Study) -> pd.DataFrame | None:
    """Test accuracy from the best few markers. The steps after the ranking are fitted again for each size."""
    if (ranked := _ranked(study)) is None or not study.test.samples:
        return None
    ranking = list(study.pipeline.named_steps).index("mfmd")
    sizes = sorted({min(size, len(ranked)) for size in (*_SIZES, study.settings.markers)})

    def best_first(part: Part) -> Matrix:
        screened = study.pipeline[:ranking].transform(View.of(part.columns(study.pipeline.feature_names_in_)))
        return np.asarray(View.of(screened).select(ranked.index[: sizes[-1]].to_numpy()))

    train, test = best_first(study.train), best_first(study.test)
    rest = study.pipeline[ranking + 1 :]
    accuracy = [
        clone(rest).fit(train[:, :size], study.train.y).score(test[:, :size], study.test.y) for size in sizes
    ]
    return pd.DataFrame({"markers": sizes, "accuracy": accuracy, "classifier": study.settings.classifier})


METHOD = Method(
    estimator,
    KINDS,
    frame=profiles.frame,
    markers=markers,
    analyses={"regions": regions},
    slow_analyses={"panel_size": panel_size},
    remember=profiles.remember,
    review=profiles.review,
)
fit, load = METHOD.fit, METHOD.load
