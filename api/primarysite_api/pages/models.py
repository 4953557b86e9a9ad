"""Models: a version's card, versions side by side, and comparisons of recipes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from fastapi import Response

from primarysite.errors import NotFoundError
from primarysite.reports.names import split_name
from primarysite.store import browse, evaluations
from primarysite.store.names import split_number
from primarysite.wording import quoted
from primarysite_api.pages.page import Opener, Page
from primarysite_api.pages.shell import new_router
from primarysite_api.pages.tables import Column, Row, Table, side_by_side
from primarysite_api.schemas import Number, Text

if TYPE_CHECKING:
    from primarysite.reports.model_figures import Drawing

router = new_router()

_METRICS = {
    "samples": "Samples scored",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "confident_fraction": "Calls that are confident",
    "confident_accuracy": "Right when confident",
    "set_coverage": "Prediction set holds the type",
    "calibration_error": "Calibration error",
    "auc": "Mean AUC",
    "f1": "Mean F1",
    "mcc": "Matthews correlation",
}
_VERSIONS = (
    Column("model", "Version", "version", "/models/{model}@{version}"),
    Column("is_promoted", "Promoted", "flag"),
    Column("recipe", "Recipe"),
    Column("cohort", "Trained on", link="/cohorts/{cohort}@{snapshot}"),
    Column("accuracy", "Test accuracy", "decimal"),
    Column("balanced_accuracy", "Balanced accuracy", "decimal"),
    Column("created_at", "Made", "time"),
)
_COMPARISONS = (
    Column("comparison", "Comparison", "comparison", "/comparisons/{comparison}"),
    Column("entrants", "Entrants", "list"),
    Column("cohort", "Cohort", link="/cohorts/{cohort}@{snapshot}"),
    Column("created_at", "Made", "time"),
)
_TYPE = Column("cancer_type", "Type", "type")
_BY_TYPE = (
    _TYPE,
    Column("samples", "Samples", "number"),
    Column("sensitivity", "Recall", "bar"),
    Column("precision", "Precision", "bar"),
    Column("auc", "AUC", "decimal"),
)
_MARKERS = (
    Column("rank", "Rank", "number"),
    Column("feature", "Marker"),
    Column("node", "For"),
    Column("score", "Score", "decimal"),
)
_CHALLENGES = (
    Column("created_at", "When", "time"),
    Column("challenger", "Challenger", "number"),
    Column("champion", "Champion", "number"),
    Column("outcome", "Outcome", "words"),
    Column("reasons", "Why", "list"),
)
_TESTS = (
    Column("first", "First"),
    Column("second", "Second"),
    Column("metric", "Score", "words"),
    Column("difference", "First less second", "decimal"),
    Column("low", "95% from", "decimal"),
    Column("high", "to", "decimal"),
    Column("adjusted_p_value", "Adjusted p", "p"),
)


@router.get("/models")
def models(opened: Opener) -> Response:
    with opened() as page:
        return page.show(
            "models.html",
            versions=Table(_VERSIONS, browse.MODELS),
            comparisons=Table(_COMPARISONS, browse.COMPARISONS, per_page=20),
        )


@router.get("/models/{reference}")
def card(opened: Opener, reference: Text) -> Response:
    with opened() as page:
        version = _version(page, reference)
        own = {"model": version["model"], "version": version["version"]}
        metrics = page.rows(browse.METRICS, **own)
        splits, split = _splits(page, metrics)
        by_type = page.rows(browse.TYPE_METRICS, **own, split=split)
        figures = _figures(page, version, split)
        return page.show(
            "model.html",
            version=version,
            splits=splits,
            split=split,
            scores=_scores(metrics, "split", splits),
            types=Table(_BY_TYPE, side_by_side(by_type, "cancer_type", "metric")),
            markers=Table(_MARKERS, browse.MARKERS, own, per_page=20),
            figures={name: drawing.title for name, drawing in figures.items()},
        )


@router.get("/models/{reference}/figures/{name}.svg")
def figure(opened: Opener, reference: Text, name: Text) -> Response:
    with opened() as page:
        figures = _figures(page, _version(page, reference))
    if name not in figures:
        raise NotFoundError(f"There is no figure {quoted(name)}.")
    return Response(figures[name].render("svg"), media_type="image/svg+xml")


@router.get("/models/{name}/versions")
def versions(opened: Opener, name: Text) -> Response:
    with opened() as page:
        name = _version(page, name)["model"]
        metrics = page.rows(browse.METRICS, model=name)
        splits, split = _splits(page, metrics)
        metrics = [_named(row) for row in metrics if row["split"] == split]
        names = list(dict.fromkeys(row["name"] for row in metrics))
        recalls = page.rows(browse.TYPE_METRICS, model=name, split=split, metric="sensitivity")
        return page.show(
            "versions.html",
            name=name,
            splits=splits,
            split=split,
            versions=Table(_VERSIONS, browse.MODELS, {"model": name}, per_page=20),
            scores=_scores(metrics, "name", names),
            recalls=_recalls([_named(row) for row in recalls], "name", names),
            challenges=Table(_CHALLENGES, browse.CHALLENGES, {"model": name}, per_page=20),
        )


@router.get("/comparisons/{number}")
def comparison(opened: Opener, number: Number) -> Response:
    own = {"comparison": number}
    with opened() as page:
        found = page.first(f"comparison {number}", browse.COMPARISONS, **own)
        recalls = page.rows(browse.COMPARED_TYPES, **own, metric="sensitivity")
        return page.show(
            "comparison.html",
            comparison=found,
            scores=_scores(page.rows(browse.COMPARED, **own), "entrant", found["entrants"]),
            recalls=_recalls(recalls, "entrant", found["entrants"]),
            tests=Table(_TESTS, browse.COMPARISON_TESTS, own),
        )


def _version(page: Page, reference: str) -> dict[str, Any]:
    is_promoted = True if split_number(reference)[1] is None else None
    return page.first(f"model {quoted(reference)}", browse.VERSIONS, model=reference, is_promoted=is_promoted)


def _named(row: Row) -> dict[str, Any]:
    return {**row, "name": f"{row['model']}@{row['version']}"}


def _splits(page: Page, metrics: Sequence[Row]) -> tuple[list[str], str]:
    """Those that have scores, and the one to show."""
    splits = sorted({row["split"] for row in metrics}, key=lambda own: (own != "test", own != "cv", own))
    return splits, page.filters("split")["split"] or next(iter(splits), "test")


def _scores(metrics: Sequence[Row], across: str, names: Sequence[str]) -> Table:
    # A cohort or an entrant may itself be named "metric".
    rows = [
        {**row, "the score": title}
        for key, title in _METRICS.items()
        for row in metrics
        if row["metric"] == key
    ]
    titles = {name: f"On {split_name(name)}" if across == "split" else name for name in names}
    columns = [Column("the score", "Score"), *(Column(*own, "score") for own in titles.items())]
    return Table(columns, side_by_side(rows, "the score", across))


def _recalls(recalls: Sequence[Row], across: str, names: Sequence[str]) -> Table:
    columns = [_TYPE, *(Column(name, name, "bar") for name in names)]
    return Table(columns, side_by_side(recalls, "cancer_type", across))


def _figures(page: Page, version: Row, split: str | None = None) -> dict[str, "Drawing"]:
    from primarysite.reports.model_figures import figures_of

    found = evaluations.findings(page.connection, version["model"], version["version"])
    return figures_of(
        {own: found.scores[own] for own in found.scores if split in (None, own)}, found.analyses
    )
