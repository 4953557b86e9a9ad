"""Settings, from `PRIMARYSITE_*` environment variables."""

import os
import re
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from primarysite.errors import PrimarysiteError

API_PORT = 8750


def _default_home() -> Path:
    # PostgreSQL will not run as root, and its account cannot enter root's own home.
    if os.geteuid() == 0:
        return Path("/var/lib/primarysite")
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "primarysite"


class Addresses(BaseModel):
    """Where `up` put the services that it started."""

    database_url: str | None = None
    redis_url: str | None = None
    api_url: str | None = None
    external: list[str] = []
    """The settings that named an institute's servers."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PRIMARYSITE_", env_ignore_empty=True)

    home: Path = Field(default_factory=_default_home)
    database_url: str | None = Field(default=None, repr=False)
    redis_url: str | None = Field(default=None, repr=False)
    servers: Literal["auto", "conda", "system"] = "auto"
    api_host: str = "127.0.0.1"
    api_port: int | None = Field(default=None, ge=1, le=65535)
    worker_processes: int = Field(default=2, ge=1)
    log_days: float = Field(default=30, gt=0)
    lease_seconds: float = Field(default=20, ge=1)
    largest_upload_mb: int = Field(default=4096, ge=1)
    submissions_per_minute: int = Field(default=60, ge=1)
    live_jobs_per_caller: int = Field(default=100, ge=1)
    backup_folder: Path | None = None
    backup_days: float = Field(default=2, gt=0)
    oidc_issuer: str | None = None
    oidc_audience: str | None = None
    oidc_roles_claim: str = "roles"
    oidc_read: str = "primarysite-read"
    oidc_submit: str = "primarysite-submit"
    oidc_admin: str = "primarysite-admin"
    webhook_url: str | None = Field(default=None, repr=False)
    ncbi_api_key: str | None = Field(default=None, repr=False)
    contact_email: str | None = None

    @field_validator("home", "backup_folder")
    @classmethod
    def _absolute(cls, folder: Path | None) -> Path | None:
        return folder and folder.expanduser().resolve()

    @field_validator("redis_url")
    @classmethod
    def _has_whole_password(cls, url: str | None) -> str | None:
        """Or a part of it would be taken for the port or the host, and be shown in errors."""
        if url and re.match(r"\w+://.*[/?#\[\]].*@", url):
            raise ValueError("write / ? # [ ] in the password as %2F %3F %23 %5B %5D")
        return url

    @property
    def addresses_file(self) -> Path:
        return self.home / "addresses.json"

    def addresses(self) -> Addresses:
        file = self.addresses_file
        return Addresses.model_validate_json(file.read_bytes()) if file.exists() else Addresses()

    def api_url(self, port: int) -> str:
        """As this machine reaches it."""
        host = "127.0.0.1" if self.api_host in ("0.0.0.0", "::") else self.api_host
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    def database(self) -> str:
        return self._url("database_url")

    def redis(self) -> str:
        return self._url("redis_url")

    def check_external(self) -> None:
        """A shell that lacks the URLs must not start empty servers in their place."""
        known = self.addresses()
        if unset := [name for name in known.external if not (getattr(self, name) or getattr(known, name))]:
            variables = " and ".join(f"PRIMARYSITE_{name.upper()}" for name in unset)
            raise PrimarysiteError(
                f"{self.home} runs on other servers. Set {variables}, or another PRIMARYSITE_HOME."
            )

    def _url(self, name: str) -> str:
        url: str | None = getattr(self, name) or getattr(self.addresses(), name)
        if url is None:
            self.check_external()
            raise PrimarysiteError(f"Nothing is set up in {self.home}. Run `primarysite up`.")
        return url


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"PRIMARYSITE_{str(fault['loc'][0]).upper()}: {fault['msg']}." for fault in error.errors())
        raise PrimarysiteError(" ".join(faults)) from None
