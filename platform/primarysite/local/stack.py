"""Starting and stopping all the services of a home."""

import hashlib
import os
import secrets
import signal
import sys
from collections.abc import Callable
from importlib.metadata import version
from urllib.parse import urlsplit

from filelock import FileLock

from primarysite.errors import PrimarysiteError
from primarysite.local import postgres, redis_server
from primarysite.local.ports import LOOPBACK, free_port
from primarysite.local.processes import Service, private_folder, write_private
from primarysite.local.status import fault_of
from primarysite.settings import Settings
from primarysite.store.database import engine_for
from primarysite.store.migrate import migrate

API_PORT = 8750
# In the order of stopping. A job that the worker is running is taken up again after the next start.
_STOPS = {
    "api": (signal.SIGTERM, 5),
    "scheduler": (signal.SIGTERM, 5),
    "worker": (signal.SIGTERM, 3),
    "redis": (signal.SIGTERM, 5),
    "postgres": (signal.SIGINT, 120),
}


def up(settings: Settings) -> None:
    """Start what is not running, and bring the database to this release's schema."""
    settings.home.mkdir(parents=True, exist_ok=True)
    with FileLock(private_folder(settings.home / "run") / "lock"):
        settings.check_external()
        if settings.database_url is None:
            url = f"postgresql://{postgres.NAME}:{{password}}@{LOOPBACK}:{{port}}/{postgres.NAME}"
            _start_server(settings, "postgres", "database_url", url, postgres.start)
        if settings.redis_url is None:
            url = f"redis://:{{password}}@{LOOPBACK}:{{port}}/0"
            _start_server(settings, "redis", "redis_url", url, redis_server.start)
        elif fault := fault_of("redis", settings.redis_url):
            raise PrimarysiteError(fault)
        migrate(engine_for(settings.database()))
        _remember(
            settings, "external", [name for name in ("database_url", "redis_url") if getattr(settings, name)]
        )
        _start_ours(settings)


def down(settings: Settings) -> list[str]:
    """Returns the services that were running."""
    if not (settings.home / "run").exists():
        return []
    with FileLock(settings.home / "run" / "lock"):
        return [name for name, how in _STOPS.items() if Service(settings.home, name).stop(*how)]


def _start_server(
    settings: Settings, name: str, field: str, template: str, start: Callable[[Settings, int, str], None]
) -> None:
    if Service(settings.home, name).process():
        return
    last = urlsplit(getattr(settings.addresses(), field) or "")
    port, password = free_port(last.port), last.password or secrets.token_hex(24)
    _remember(settings, field, template.format(password=password, port=port))
    start(settings, port, password)


def _remember(settings: Settings, field: str, value: object) -> None:
    write_private(
        settings.addresses_file, settings.addresses().model_copy(update={field: value}).model_dump_json()
    )


def _start_ours(settings: Settings) -> None:
    # A service that runs other code, or against other servers, is restarted.
    basis = [
        settings.model_dump_json(),
        settings.database(),
        settings.redis(),
        sys.prefix,
        version("primarysite"),
    ]
    configuration = hashlib.sha256(repr(basis).encode()).hexdigest()
    services = {name: Service(settings.home, name) for name in ("api", "scheduler", "worker")}
    for name, service in services.items():
        if service.configuration != configuration:
            service.stop(*_STOPS[name])

    celery = [sys.executable, "-m", "celery", "--app=primarysite_workers.app"]
    schedule = settings.home / "run" / "schedule"
    plans = {
        "worker": ([*celery, "worker", "--loglevel=info", "--without-mingle", "--without-gossip"], " ready."),
        "scheduler": ([*celery, "beat", "--loglevel=info", f"--schedule={schedule}"], "beat: Starting"),
    }
    if not services["api"].process():
        plans["api"] = (_api_command(settings), "Uvicorn running")
    own = {f"PRIMARYSITE_{name.upper()}": str(value) for name, value in settings if value is not None}
    options = {"env": os.environ | own}
    started = [
        (services[name], services[name].start(command, configuration, options), sign)
        for name, (command, sign) in plans.items()
        if not services[name].process()
    ]
    for service, offset, sign in started:
        service.await_ready(offset, sign)


def _api_command(settings: Settings) -> list[str]:
    host = settings.api_host
    port = settings.api_port or free_port(urlsplit(settings.addresses().api_url or "").port or API_PORT, host)
    shown = LOOPBACK if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    _remember(settings, "api_url", f"http://{shown}:{port}")
    app = ["--factory", "primarysite_api.app:create_app"]
    # The access log would hold the sample ids of every query.
    return [sys.executable, "-m", "uvicorn", *app, f"--host={host}", f"--port={port}", "--no-access-log"]
