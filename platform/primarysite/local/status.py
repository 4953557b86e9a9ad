"""Which services are running."""

from collections.abc import Collection
from typing import Any

from primarysite.local.processes import Service
from primarysite.settings import Settings

SERVICES = ("postgres", "redis", "worker", "scheduler", "api")


def status(settings: Settings, heard_from: Collection[str] = ()) -> dict[str, Any]:
    """An institute's own servers have no pid here; they are `external` if they answer.

    So are the services that have been `heard_from`, unless `up` runs this home's own.
    """
    urls = {"postgres": settings.database_url, "redis": settings.redis_url}
    services: dict[str, dict[str, Any]] = {}
    for name in SERVICES:
        if url := urls.get(name):
            services[name] = {"pid": None, "state": "unreachable" if fault_of(name, url) else "external"}
        elif name in heard_from and not settings.addresses_file.exists():
            services[name] = {"pid": None, "state": "external"}
        else:
            process = Service(settings.home, name).process()
            services[name] = {"pid": process and process.pid, "state": "running" if process else "stopped"}
    return {
        "home": str(settings.home),
        "is_up": all(service["state"] in ("running", "external") for service in services.values()),
        "api_url": settings.addresses().api_url if services["api"]["pid"] else None,
        "services": services,
    }


def fault_of(server: str, url: str) -> str | None:
    import redis

    from primarysite.store.database import UnreachableError, bare_transaction, engine_for

    try:
        if server == "postgres":
            with bare_transaction(engine_for(url)):
                return None
        with redis.Redis.from_url(url, socket_connect_timeout=5, socket_timeout=5, retry=None) as client:
            client.ping()
    except UnreachableError as error:
        return str(error)
    except (redis.RedisError, ValueError) as error:
        return f"Cannot reach Redis at PRIMARYSITE_REDIS_URL ({error})."
    return None
