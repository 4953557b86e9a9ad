"""GISTIC's call for each gene; the top 300 by ExtraTrees; their principal components; then XGBoost."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline

from primarysite.features.values import Profiles
from primarysite.learning.out_of_bag import ExtraTreesRanking
from primarysite.learning.trees import BoostedTrees
from primarysite.measurements import Kind, Progress, Sample, Source
from primarysite.recipes.contract import Call
from primarysite.recipes.fitted import Fitted
from primarysite.recipes.gaps import with_gaps_noted
from primarysite.recipes.outlines.gene_copy_number import (
    COMPARATORS,
    KINDS,
    Settings,
)
from primarysite.recipes.panels import accuracy_by_panel, markers_of, panel_sizes
from primarysite.recipes.paper import Method, classifier_or
from primarysite.recipes.study import Study

FEATURES_VERSION = 1

_COMPARATOR_PARAMETERS: dict[str, dict[str, Any]] = {
    "knn": {"n_neighbors": 5},
    "linear-svm": {"C": 0.01},
    "adaboost": {"n_estimators": 200},
}


def features(samples: Sequence[Sample], source: Source, progress: Progress) -> Profiles:
    return Profiles.of(samples, Kind.GENE_COPY_NUMBER, source)


def lacks(samples: Sequence[Sample], features: Profiles) -> list[str | None]:
    def reason(sample: Sample) -> str | None:
        if not (assay := sample.assays.get(Kind.GENE_COPY_NUMBER)):
            return "The model needs GISTIC's calls by gene, and the sample has no gene_copy_number."
        if assay.unit != "gistic":
            return f"The model needs GISTIC's calls from -2 to 2, and the sample's unit is {assay.unit}."
        return None

    return list(map(reason, samples))


def estimator(settings: Settings) -> Pipeline:
    ranking = ExtraTreesRanking(settings.genes, settings.trees, settings.elimination_step, settings.seed)
    steps = [ranking, SimpleImputer(), *([PCA(svd_solver="full")] if settings.pca else [])]
    if not settings.oversample:
        return make_pipeline(*steps, _classifier(settings))
    from imblearn import over_sampling, pipeline  # Slow to import, and classifying needs none of it.

    copies = over_sampling.RandomOverSampler(random_state=settings.seed)
    return pipeline.make_pipeline(*steps, copies, _classifier(settings))


def _classifier(settings: Settings) -> BaseEstimator:
    boosting = settings.model_dump(include={"rounds", "max_depth", "learning_rate", "reg_lambda", "max_bin"})
    chosen = classifier_or(BoostedTrees(**boosting, random_state=settings.seed), settings)
    return chosen.set_params(**_COMPARATOR_PARAMETERS.get(settings.classifier, {}))


def _review(
    model: Fitted, samples: Sequence[Sample], features: Profiles, genes: pd.DataFrame, calls: list[Call]
) -> list[Call]:
    return with_gaps_noted(calls, genes.isna().mean(axis=1), f"the model's {genes.shape[1]:,} genes")


def _elimination(study: Study) -> pd.DataFrame:
    """The forests' own accuracy. It flatters the later ones, whose genes were chosen on the same samples."""
    ranking = study.pipeline[0]
    return pd.DataFrame({"genes": ranking.sizes_, "out_of_bag_accuracy": ranking.accuracies_})


def _accuracy_by_genes(study: Study) -> pd.DataFrame | None:
    if not study.test.samples:
        return None
    sizes = panel_sizes(range(100, 1001, 100), len(study.pipeline[0].order_))
    genes = study.pipeline.feature_names_in_[study.pipeline[0].order_[: sizes[-1]]]
    names = dict.fromkeys([study.settings.classifier, *COMPARATORS])
    models = {name: estimator(study.settings.model_copy(update={"classifier": name}))[1:] for name in names}
    train, test = (part.columns(genes).to_numpy() for part in (study.train, study.test))
    return accuracy_by_panel(models, sizes, train, test, study)


METHOD = Method(
    estimator,
    KINDS,
    frame=Profiles.frame,
    markers=lambda study: markers_of(study.pipeline[0], study.pipeline.feature_names_in_),
    analyses={"elimination": _elimination},
    slow_analyses={"accuracy_by_genes": _accuracy_by_genes},
    review=_review,
)
fit, load = METHOD.fit, METHOD.load
