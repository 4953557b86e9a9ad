"""The pages. They show what the caller may see, need no build step, and load from no other host."""

from fastapi import FastAPI

from primarysite_api.pages import (
    cohorts,
    datasets,
    models,
    predictions,
    samples,
    session,
    shell,
    upload,
    work,
)


def install(app: FastAPI) -> None:
    for module in (upload, predictions, samples, datasets, cohorts, models, work, session):
        app.include_router(module.router, include_in_schema=False)
    app.add_exception_handler(404, shell.no_such_page)
