"""Each type's top genes against its normal tissue by DESeq2, then multi-task logistic regression."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline, make_pipeline

from primarysite.features.values import Profiles
from primarysite.learning.gene_selection import DifferentialGenes
from primarysite.learning.multitask import MultiTaskLogistic
from primarysite.learning.ranking import MrmrRanking, SvmRanking
from primarysite.measurements import Sample
from primarysite.recipes import profiles
from primarysite.recipes.contract import Call
from primarysite.recipes.fitted import Fitted
from primarysite.recipes.gaps import with_gaps_noted
from primarysite.recipes.outlines.multitask import COMPARATORS, KINDS, Settings
from primarysite.recipes.panels import accuracy_by_panel, markers_of, panel_sizes
from primarysite.recipes.paper import Method, classifier_or
from primarysite.recipes.study import Study

FEATURES_VERSION = 1

_COMPARATOR_PARAMETERS: dict[str, dict[str, Any]] = {
    "linear-svm": {"C": 0.01},
    "rbf-svm": {"C": 10, "gamma": 1e-4},
    "knn": {"n_neighbors": 6},
    "forest": {"n_estimators": 100, "min_samples_leaf": 2, "min_samples_split": 18},
    "tree": {"min_samples_leaf": 11, "min_samples_split": 22},
}
_RANKINGS = {"linear-svm": SvmRanking, "mrmr": MrmrRanking}
_PANEL_SIZES = (75, *range(100, 1001, 100))
# Those that a size factor turns into counts. TPM and FPKM also divide by each gene's length.
_UNITS = ("counts", "rsem", "normalized", "cpm")


features = profiles.features


def lacks(samples: Sequence[Sample], features: Profiles) -> list[str | None]:
    def reason(sample: Sample) -> str | None:
        if not (assay := sample.assays.get(features.kind)):
            return f"The model needs {features.kind} counts, and the sample has none. See the setting `kind`."
        return (
            None if assay.unit in _UNITS else f"DESeq2 needs counts, and the sample's unit is {assay.unit}."
        )

    return list(map(reason, samples))


def estimator(settings: Settings) -> Pipeline:
    genes = DifferentialGenes(settings.genes_per_type, settings.significance, settings.fold_change)
    panel = [_RANKINGS[settings.panel](settings.panel_genes)] if settings.panel != "none" else []
    return make_pipeline(genes, *panel, _classifier(settings))


def _classifier(settings: Settings) -> BaseEstimator:
    choice = (settings.lambda1, settings.lambda2, settings.penalty_folds, settings.penalty_repeats)
    chosen = classifier_or(MultiTaskLogistic(*choice, random_state=settings.seed), settings)
    return chosen.set_params(**_COMPARATOR_PARAMETERS.get(settings.classifier, {}))


def _frame(features: Profiles, columns: Sequence[str] | None) -> pd.DataFrame:
    counts = features.frame(columns)
    # Undoing a rounded logarithm can leave a zero just below zero.
    return pd.DataFrame(np.maximum(counts.to_numpy(), 0), columns=counts.columns, copy=False)


def _review(
    model: Fitted, samples: Sequence[Sample], features: Profiles, counts: pd.DataFrame, calls: list[Call]
) -> list[Call]:
    genes, *panel, _ = model.steps
    read = genes.genes_[panel[0].get_support()] if panel else genes.genes_
    calls = with_gaps_noted(
        calls, counts.iloc[:, read].isna().mean(axis=1), f"the model's {len(read):,} genes"
    )
    # A shallow library, or a few chosen genes, gives a poor size factor.
    expected = counts.to_numpy()[:, genes.stabiliser_.always_counted_]
    if expected.shape[1]:
        what = f"the {expected.shape[1]:,} genes that were counted in every training sample"
        calls = with_gaps_noted(calls, 1 - (expected > 0).mean(axis=1), what)
    return calls


def _markers(study: Study) -> pd.DataFrame:
    """The model's panel or, as in the paper, the genes that a linear SVM weighs most."""
    genes, *panel, _ = (step for _, step in study.pipeline.steps)
    ranking = SvmRanking(study.settings.panel_genes)
    ranking = panel[0] if panel else ranking.fit(genes.transform(study.train.X), study.train.y)
    return markers_of(ranking, genes.get_feature_names_out())


def _differential_genes(study: Study) -> pd.DataFrame:
    table = pd.DataFrame(study.pipeline[0].results_)
    table["gene"] = study.pipeline.feature_names_in_[table["gene"]]
    return table.set_index(["cancer_type", "against", "gene"]).reset_index()


def _penalties(study: Study) -> pd.DataFrame | None:
    if not getattr(model := study.pipeline[-1], "cv_results_", None):
        return None
    table = pd.DataFrame(model.cv_results_).rename(columns={"accuracy": "cv_accuracy"})
    return table.assign(chosen=(table["lambda1"] == model.lambda1_) & (table["lambda2"] == model.lambda2_))


def _accuracy_by_genes(study: Study, ranking: str) -> pd.DataFrame | None:
    """With the penalties that were chosen for the whole model."""
    if not study.test.samples:
        return None
    train, test = (study.pipeline[0].transform(part.X) for part in (study.train, study.test))
    sizes = panel_sizes(_PANEL_SIZES, train.shape[1])
    order = _RANKINGS[ranking](sizes[-1]).fit(train, study.train.y).order_
    models = {
        name: _classifier(study.settings.model_copy(update={"classifier": name})) for name in COMPARATORS
    }
    own = study.pipeline[-1]
    penalties = (own.lambda1_, own.lambda2_) if isinstance(own, MultiTaskLogistic) else ()
    models = {"multitask": MultiTaskLogistic(*penalties)} | models
    return accuracy_by_panel(models, sizes, train[:, order], test[:, order], study)


METHOD = Method(
    estimator,
    KINDS,
    frame=_frame,
    markers=_markers,
    analyses={"differential_genes": _differential_genes, "penalties": _penalties},
    slow_analyses={
        "accuracy_by_svm_genes": lambda study: _accuracy_by_genes(study, "linear-svm"),
        "accuracy_by_mrmr_genes": lambda study: _accuracy_by_genes(study, "mrmr"),
    },
    review=_review,
    per_sample={"tissues": lambda sample: sample.tissue},
)
fit, load = METHOD.fit, METHOD.load
