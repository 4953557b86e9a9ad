"""Finding the PostgreSQL and Redis programs, or installing them from conda-forge."""

import asyncio
import logging
import os
import re
import shutil
import subprocess
from pathlib import Path

from primarysite.errors import PrimarysiteError
from primarysite.settings import Settings
from primarysite.store.migrate import OLDEST_POSTGRES

POSTGRES_MAJOR = 18

log = logging.getLogger(__name__)


def postgres_programs(settings: Settings, major: int | None) -> Path:
    """The folder of `postgres` and `initdb`. A data directory needs the major version that made it."""
    on_path = shutil.which("postgres")
    own = [*Path("/usr/lib/postgresql").glob("*/bin/postgres"), *Path("/usr").glob("pgsql-*/bin/postgres")]
    versions = {
        _major(program): program for program in [*own, *([Path(on_path).resolve()] if on_path else [])]
    }
    usable = [
        version for version in versions if version == major or (not major and version >= OLDEST_POSTGRES)
    ]
    wanted = major or POSTGRES_MAJOR
    system = versions[max(usable)] if usable else None
    return _choose(settings, f"postgresql-{wanted}", f"postgresql {wanted}.*", "postgres", system).parent


def redis_program(settings: Settings) -> Path:
    found = shutil.which("redis-server") or shutil.which("valkey-server")
    return _choose(settings, "redis", "redis-server", "redis-server", Path(found) if found else None)


def _major(program: Path) -> int:
    output = subprocess.run([program, "--version"], capture_output=True, text=True, check=False).stdout
    match = re.search(r"\d+", output)
    return int(match[0]) if match else 0


def _choose(settings: Settings, folder: str, package: str, program: str, system: Path | None) -> Path:
    prefix = settings.home / "servers" / folder
    done = prefix / "installed"
    fault = "PRIMARYSITE_SERVERS is 'system'"
    if settings.servers != "system" and not done.exists():
        log.warning("Installing %s from conda-forge into %s", package, prefix)
        try:
            _install(package, prefix)
            done.touch()
        except Exception as error:  # rattler's errors share no base class.
            fault = f"conda-forge failed: {error}"
    if settings.servers != "system" and done.exists():
        return prefix / "bin" / program
    if system and settings.servers != "conda":
        return system
    raise PrimarysiteError(
        f"Cannot get {package} ({fault}). Install it with the machine's package manager, or set "
        "PRIMARYSITE_DATABASE_URL and PRIMARYSITE_REDIS_URL to servers that run elsewhere."
    )


def _install(package: str, prefix: Path) -> None:
    import rattler

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"], [package], virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, prefix, show_progress=False)

    # PostgreSQL may run under another account, which must be able to read its programs.
    umask = os.umask(0o022)
    try:
        prefix.parent.mkdir(exist_ok=True)
        asyncio.run(install())
    finally:
        os.umask(umask)
