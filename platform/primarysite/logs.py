"""The services' logs: one JSON object a line, on standard error."""

import logging

from pythonjsonlogger.json import JsonFormatter


def log_as_json(service: str) -> None:
    """A record's `extra` fields become keys."""
    handler = logging.StreamHandler()
    handler.setFormatter(
        JsonFormatter(
            "%(levelname)s %(name)s %(process)d %(message)s",
            rename_fields={"levelname": "level", "name": "logger", "process": "pid"},
            static_fields={"service": service},
            timestamp="time",
        )
    )
    handler.addFilter(_without_clutter)
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
    logging.captureWarnings(True)
    # These would log each message, and each address that a source is asked for, with any key in it.
    for name in ("celery.worker.strategy", "celery.app.trace", "httpx", "alembic"):
        logging.getLogger(name).setLevel(logging.WARNING)


def _without_clutter(record: logging.LogRecord) -> bool:
    for added_by_library in ("color_message", "data"):
        record.__dict__.pop(added_by_library, None)
    return True
