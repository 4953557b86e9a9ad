"""The services, each as one foreground process: for containers, systemd, and `up` itself."""

import socket
import threading
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from primarysite.cli import output
from primarysite.cli.output import AsJson
from primarysite.errors import PrimarysiteError

if TYPE_CHECKING:
    from primarysite.settings import Settings

commands = typer.Typer()
app = typer.Typer(name="serve", help="Run one service in the foreground. Its log is JSON, on standard error.")
commands.add_typer(app, no_args_is_help=True)

AlwaysJson = Annotated[bool, typer.Option("--json", hidden=True)]


def _begin(service: str) -> "Settings":
    from primarysite.logs import log_as_json
    from primarysite.settings import load_settings

    log_as_json(service)
    return load_settings()


@app.command()
def worker(
    queues: Annotated[str, typer.Option(metavar="Q,...", help="Its queues.")] = "ingest,featurize,train",
    _: AlwaysJson = False,
) -> None:
    """Run jobs. PRIMARYSITE_WORKER_PROCESSES says how many at once."""
    from celery.bin.celery import celery

    from primarysite.jobs import queue

    if not set(queues.split(",")) <= set(queue.NAMES):
        raise typer.BadParameter(f"Choose among {', '.join(queue.NAMES)}.", param_hint="--queues")
    settings = _begin("worker")
    queue.celery_app(settings.database(), settings.redis())  # Celery would bury a refusal in a traceback.
    options = [f"--queues={queues}", "--without-mingle", "--without-gossip", "--without-heartbeat"]
    celery(["--quiet", "--app=primarysite_workers.app", "worker", *options], auto_envvar_prefix="CELERY")


@app.command()
def scheduler(_: AlwaysJson = False) -> None:
    """Send lost jobs again, start what is scheduled, and remove what has expired."""
    from primarysite.jobs import queue
    from primarysite.jobs.scheduler import run_forever

    settings = _begin("scheduler")
    queue.celery_app(settings.database(), settings.redis())
    run_forever(settings)


@app.command()
def api(_: AlwaysJson = False) -> None:
    """Serve the API and the pages, at PRIMARYSITE_API_HOST and PRIMARYSITE_API_PORT."""
    import uvicorn

    from primarysite.jobs import presence
    from primarysite.settings import API_PORT

    settings = _begin("api")
    threading.Thread(target=presence.keep_announcing, args=(settings, "api"), daemon=True).start()
    uvicorn.run(
        "primarysite_api.app:create_app",
        factory=True,
        host=settings.api_host,
        port=settings.api_port or API_PORT,
        log_config=None,
        access_log=False,  # It would hold the sample ids of every query.
        server_header=False,
        timeout_graceful_shutdown=20,
    )


@app.command(hidden=True)
def supervisor(_: AlwaysJson = False) -> None:
    """Restart the services of `up` that die, and expire their logs."""
    from primarysite.local.supervisor import run_forever

    run_forever(_begin("supervisor"))


@app.command()
def check(service: Literal["worker", "scheduler", "api"], as_json: AsJson = False) -> None:
    """Succeed if such a service is alive on this host. For a container's health check."""
    from primarysite.jobs import presence
    from primarysite.settings import load_settings

    settings, wanted = load_settings(), (service, socket.gethostname())
    if service == "api":
        _ask_api(settings)
    elif wanted not in [(own["service"], own["host"]) for own in presence.alive(settings) or []]:
        raise PrimarysiteError(f"No {service} on this host has been heard from.")
    output.tell({"service": service, "is_alive": True}, as_json, f"The {service} is alive.")


def _ask_api(settings: "Settings") -> None:
    import httpx

    from primarysite.settings import API_PORT

    url = settings.addresses().api_url or settings.api_url(settings.api_port or API_PORT)
    try:
        httpx.get(f"{url}/readyz", timeout=15, trust_env=False).raise_for_status()
    except httpx.HTTPError as error:
        raise PrimarysiteError(f"The api at {url} is not ready: {error}") from None
