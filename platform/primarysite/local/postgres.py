"""The embedded PostgreSQL: on loopback, behind a password, under a login that is no superuser."""

import os
import pwd
import shutil
import stat
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from tenacity import retry, retry_if_exception, stop_after_delay, wait_fixed

from primarysite.errors import PrimarysiteError
from primarysite.local.ports import LOOPBACK
from primarysite.local.processes import Service
from primarysite.local.programs import postgres_programs
from primarysite.settings import Settings

NAME = "primarysite"
"""Of the login, the database, and the account that root lends the server."""


def _is_still_ending(error: BaseException) -> bool:
    """The processes of a server that was killed take a moment to go."""
    return any(sign in str(error) for sign in ('"postmaster.pid" already exists', "is still in use"))


@retry(
    retry=retry_if_exception(_is_still_ending), wait=wait_fixed(0.5), stop=stop_after_delay(30), reraise=True
)
def start(settings: Settings, port: int, password: str) -> None:
    data = settings.home / "postgres" / "data"
    major = int((data / "PG_VERSION").read_text()) if data.exists() else None
    account = _account(settings.home, data)
    programs = postgres_programs(settings, major)
    if major is None:
        _create(programs, data, account)
    # Each time, so that losing addresses.json does not lock the data away.
    _run_sql(programs, data, account, "\n".join(_safeguards(password)), NAME)
    tuning = {
        "port": port,
        "listen_addresses": LOOPBACK,
        "unix_socket_directories": "",
        "shared_buffers": f"{min(2048, max(128, psutil.virtual_memory().total // 2**20 // 24))}MB",
        "work_mem": "64MB",
        "max_wal_size": "4GB",
        "wal_buffers": "64MB",
        "wal_level": "minimal",
        "max_wal_senders": 0,
        "wal_init_zero": "off",
        "random_page_cost": 1.1,
        "jit": "off",
        # Statements and an error's details may hold patients' data, or a new login's password.
        "log_min_error_statement": "panic",
        "log_error_verbosity": "terse",
    }
    service = Service(settings.home, "postgres")
    command: list[str | Path] = [
        programs / "postgres",
        "-D",
        data,
        *(f"--{name}={value}" for name, value in tuning.items()),
    ]
    service.await_ready(service.start(command, options=account), "ready to accept connections")


def _safeguards(password: str) -> list[str]:
    from primarysite.store.analysts import hardening

    return [
        f"ALTER ROLE {NAME} PASSWORD '{password}'",
        *hardening(NAME),
        f"GRANT CONNECT ON DATABASE postgres, template1 TO {NAME}",
        "REVOKE CONNECT ON DATABASE postgres, template1 FROM PUBLIC",
    ]


def _account(home: Path, data: Path) -> dict[str, Any]:
    """Popen's options for running the server, which refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    owner = pwd.getpwuid(data.stat().st_uid) if data.exists() else _system_account()
    account = {"user": owner.pw_uid, "group": owner.pw_gid, "extra_groups": []}
    home.chmod(home.stat().st_mode | stat.S_IXOTH | stat.S_IXGRP)  # Each folder in it is private.
    for folder in reversed(home.parents):
        if subprocess.run(["test", "-x", folder], check=False, cwd="/", **account).returncode:  # type: ignore[call-overload]
            raise PrimarysiteError(
                f"PostgreSQL will not run as root, and its account {owner.pw_name} cannot enter {folder}. "
                "Set PRIMARYSITE_HOME to a folder elsewhere, such as /var/lib/primarysite."
            )
    return account


def _system_account() -> pwd.struct_passwd:
    for name in (NAME, "postgres"):
        with suppress(KeyError):
            return pwd.getpwnam(name)
    try:
        useradd = shutil.which("useradd") or "/usr/sbin/useradd"
        subprocess.run([useradd, "--system", "--no-create-home", "--shell", "/bin/false", NAME], check=True)
    except (OSError, subprocess.CalledProcessError):
        raise PrimarysiteError(
            f"PostgreSQL will not run as root. Create a system account {NAME!r} for it."
        ) from None
    return pwd.getpwnam(NAME)


def _create(programs: Path, data: Path, account: dict[str, Any]) -> None:
    """Under another name until it is whole."""
    data.parent.mkdir(mode=0o700, exist_ok=True)
    if account:
        os.chown(data.parent, account["user"], account["group"])
    draft = data.with_name("draft")
    shutil.rmtree(draft, ignore_errors=True)
    _run(
        [
            programs / "initdb",
            "-D",
            draft,
            "-U",
            "postgres",
            "--auth=reject",
            "--encoding=UTF8",
            "--locale=C",
        ],
        account,
    )
    (draft / "pg_hba.conf").write_text(f"host all all {LOOPBACK}/32 scram-sha-256\n")
    role = f"CREATE ROLE {NAME} LOGIN CREATEROLE CREATEDB IN ROLE pg_checkpoint"
    _run_sql(programs, draft, account, f"{role}\nCREATE DATABASE {NAME} OWNER {NAME}")
    draft.rename(data)


def _run_sql(
    programs: Path, data: Path, account: dict[str, Any], script: str, database: str = "postgres"
) -> None:
    """As the superuser, who cannot log in, while the server is stopped. A statement a line."""
    quietly = ["-c", "exit_on_error=on", "-c", "log_min_error_statement=panic"]
    _run([programs / "postgres", "--single", "-D", data, *quietly, database], account, f"{script}\n")


def _run(command: list[str | Path], account: dict[str, Any], script: str = "") -> None:
    done = subprocess.run(
        command, input=script, capture_output=True, text=True, cwd="/", check=False, **account
    )
    if done.returncode:
        raise PrimarysiteError(f"Cannot set up the database:\n{done.stderr}")
