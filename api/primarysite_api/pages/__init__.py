"""The pages. They show what the caller may see, need no build step, and load from no other host."""

from fastapi import FastAPI

from primarysite_api.pages import cohorts, datasets, models, predictions, samples, session, upload, work


def install(app: FastAPI) -> None:
    for module in (upload, predictions, samples, datasets, cohorts, models, work, session):
        app.include_router(module.router, include_in_schema=False)
