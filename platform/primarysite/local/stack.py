"""Starting and stopping all the services of a home."""

import hashlib
import os
import secrets
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from urllib.parse import urlsplit

from filelock import FileLock
from tenacity import retry, retry_if_exception_message, stop_after_attempt

from primarysite.errors import PrimarysiteError
from primarysite.local import postgres, redis_server
from primarysite.local.ports import LOOPBACK, free_port
from primarysite.local.processes import Service, private_folder
from primarysite.local.status import SERVICES, fault_of
from primarysite.settings import API_PORT, Settings
from primarysite.whole_files import write_private

# In the order of stopping. A job that the worker is running is taken up again after the next start.
_STOPS = {
    "supervisor": (signal.SIGTERM, 5),
    "api": (signal.SIGTERM, 5),
    "scheduler": (signal.SIGTERM, 5),
    "worker": (signal.SIGTERM, 3),
    "redis": (signal.SIGTERM, 5),
    "postgres": (signal.SIGINT, 120),
}
_OURS = ["supervisor", "scheduler", "worker", "api"]
_READY_SIGNS = {
    "worker": " ready.",
    "scheduler": " ready.",
    "api": "Uvicorn running",
    "supervisor": " ready.",
}


def lock(settings: Settings) -> FileLock:
    """Held while services are started or stopped."""
    return FileLock(private_folder(settings.home / "run") / "lock")


def up(settings: Settings) -> None:
    """Start what is not running, and bring the database to this release's schema."""
    from primarysite.store.upgrade import prepare

    settings.home.mkdir(parents=True, exist_ok=True)
    with lock(settings):
        _start_servers(settings)
        if settings.redis_url and (fault := fault_of("redis", settings.redis_url)):
            raise PrimarysiteError(fault)
        prepare(settings, before_migrating=lambda: _stop(settings, _OURS))
        _remember(
            settings, "external", [name for name in ("database_url", "redis_url") if getattr(settings, name)]
        )
        _start_ours(settings, _OURS)


def stopped(settings: Settings) -> list[str]:
    """Those of this home's own services that are not running."""
    external = {"postgres": settings.database_url, "redis": settings.redis_url}
    return [name for name in _STOPS if not external.get(name) and not Service(settings.home, name).process()]


def revive(settings: Settings) -> None:
    """For the supervisor, which holds the lock."""
    _start_servers(settings)
    _start_ours(settings, [name for name in _OURS if name != "supervisor"])


def down(settings: Settings) -> list[str]:
    """Returns the services that were running."""
    if not (settings.home / "run").exists():
        return []
    with lock(settings):
        return [name for name in _stop(settings, _STOPS) if name in SERVICES]


@contextmanager
def database_alone(settings: Settings) -> Iterator[None]:
    """For an upgrade or a restore: the database runs, and nothing of this home uses it."""
    from primarysite.store.database import SchemaError, engine_for, transaction

    if settings.database_url and not (settings.home / "run").exists():
        yield
        return
    settings.home.mkdir(parents=True, exist_ok=True)
    with lock(settings):
        _start_servers(settings)
        were_running = _stop(settings, _OURS)
        try:
            yield
        finally:
            if were_running:
                with suppress(SchemaError):
                    with transaction(engine_for(settings.database())):
                        pass
                    _start_ours(settings, _OURS)


def _stop(settings: Settings, names: Iterable[str]) -> list[str]:
    return [name for name in names if Service(settings.home, name).stop(*_STOPS[name])]


def _start_servers(settings: Settings) -> None:
    """The embedded PostgreSQL and Redis, where no URL names another. The caller holds the lock."""
    settings.check_external()
    if settings.database_url is None:
        url = f"postgresql://{postgres.NAME}:{{password}}@{LOOPBACK}:{{port}}/{postgres.NAME}"
        _start_server(settings, "postgres", "database_url", url, postgres.start)
    if settings.redis_url is None:
        url = f"redis://:{{password}}@{LOOPBACK}:{{port}}/0"
        _start_server(settings, "redis", "redis_url", url, redis_server.start)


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


# Another home that is starting may take the port that was free. The API is awaited last.
@retry(
    retry=retry_if_exception_message(match="(?s).*address already in use"),
    stop=stop_after_attempt(3),
    reraise=True,
)
def _start_ours(settings: Settings, names: list[str]) -> None:
    # A service that runs other code, or against other servers, is restarted.
    basis = [
        settings.model_dump_json(),
        settings.database(),
        settings.redis(),
        sys.prefix,
        version("primarysite"),
    ]
    configuration = hashlib.sha256(repr(basis).encode()).hexdigest()
    services = {name: Service(settings.home, name) for name in names}
    for name, service in services.items():
        if service.configuration != configuration:
            service.stop(*_STOPS[name])

    started = {
        name: service.start(_serve(name), configuration, {"env": _environment(settings, name)})
        for name, service in services.items()
        if not service.process()
    }
    for name, offset in started.items():
        services[name].await_ready(offset, _READY_SIGNS[name])


def _serve(name: str) -> list[str]:
    return [sys.executable, "-m", "primarysite", "serve", name]


def _environment(settings: Settings, service: str) -> dict[str, str]:
    chosen = dict(settings) | ({"api_port": _api_port(settings)} if service == "api" else {})
    return os.environ | {
        f"PRIMARYSITE_{name.upper()}": str(value) for name, value in chosen.items() if value is not None
    }


def _api_port(settings: Settings) -> int:
    host = settings.api_host
    port = settings.api_port or free_port(urlsplit(settings.addresses().api_url or "").port or API_PORT, host)
    _remember(settings, "api_url", settings.api_url(port))
    return port
