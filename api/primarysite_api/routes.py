"""The routes under /v1."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from primarysite.store import listings
from primarysite_api import schemas
from primarysite_api.access import SignedIn
from primarysite_api.schemas import Page

router = APIRouter(prefix="/v1", responses=schemas.faults(400, 401, 503))


def _page(signed_in: SignedIn, listing: listings.Listing, query: schemas.Paging) -> listings.Page:
    with signed_in() as connection:
        filters = query.model_dump(exclude={"limit", "cursor"})
        return listings.page(connection, listing, filters, query.limit, query.cursor)


@router.get("/cohorts", response_model=Page[schemas.Cohort])
def cohorts(signed_in: SignedIn, query: Annotated[schemas.CohortFilter, Query()]) -> Any:
    """Each cohort's latest snapshot."""
    return _page(signed_in, listings.COHORTS, query)


@router.get(
    "/cohorts/{name}/composition",
    response_model=schemas.Composition,
    responses=schemas.faults(404),
)
def composition(signed_in: SignedIn, name: schemas.Text, snapshot: schemas.Number | None = None) -> Any:
    """A snapshot's samples by type, sample type, sex, kinds and dataset; by default the latest snapshot's."""
    with signed_in() as connection:
        return listings.composition(connection, name, snapshot)


@router.get("/predictions", response_model=Page[schemas.Prediction])
def predictions(signed_in: SignedIn, query: Annotated[schemas.PredictionFilter, Query()]) -> Any:
    """Each model version's latest call for each sample."""
    return _page(signed_in, listings.PREDICTIONS, query)


@router.get("/samples", response_model=Page[schemas.Sample])
def samples(signed_in: SignedIn, query: Annotated[schemas.SampleFilter, Query()]) -> Any:
    """The samples of each dataset's current release."""
    return _page(signed_in, listings.SAMPLES, query)


@router.get("/models", response_model=Page[schemas.ModelVersion])
def models(signed_in: SignedIn, query: Annotated[schemas.VersionFilter, Query()]) -> Any:
    """Model versions, with their scores."""
    return _page(signed_in, listings.MODELS, query)


@router.get("/releases", response_model=Page[schemas.Release])
def releases(signed_in: SignedIn, query: Annotated[schemas.ReleaseFilter, Query()]) -> Any:
    """Every release of every dataset."""
    return _page(signed_in, listings.RELEASES, query)


@router.get("/jobs", response_model=Page[schemas.Job])
def jobs(signed_in: SignedIn, query: Annotated[schemas.JobFilter, Query()]) -> Any:
    """Jobs, oldest first."""
    return _page(signed_in, listings.JOBS, query)
