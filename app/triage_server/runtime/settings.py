"""Every setting, read once from the process's variables. docs/configuration.md describes them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import platformdirs
from msgspec import Meta, Struct

from triage_server.inputs.errors import Invalid

# Postgres won't run as root, and another user can't reach root's home.
ROOT_HOME = Path("/var/lib/triage-gym")

Positive = Annotated[int, Meta(gt=0)]


def is_root() -> bool:
    return os.geteuid() == 0


def _default_data_dir() -> str:
    return str(ROOT_HOME / "data") if is_root() else platformdirs.user_data_dir("triage-gym")


def _default_cache_dir() -> str:
    return str(ROOT_HOME / "cache") if is_root() else platformdirs.user_cache_dir("triage-gym")


class Settings(Struct, frozen=True, kw_only=True):
    """Each field is `TRIAGE_<NAME>`, but for `DATABASE_URL` and `SPACE_HOST`."""

    database_url: str | None = None
    database_password_file: str | None = None
    database_timeout: Annotated[float, Meta(gt=0)] = 5.0
    analyst_role: str | None = None
    data_dir: str = msgspec.field(default_factory=_default_data_dir)
    cache_dir: str = msgspec.field(default_factory=_default_cache_dir)

    host: str = "127.0.0.1"
    port: Annotated[int, Meta(gt=0, lt=65536)] = 7860
    env: str = "it-triage"
    workers: Positive = 1
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    admin_token: str | None = None
    api_key: str | None = None
    predict_key: str | None = None
    published_on: str | None = None
    """In a container: the host's address that its port is published on."""
    allowed_hosts: str = ""
    space_host: str = ""
    """The public name that Hugging Face gives a Space."""

    judge_url: str | None = None
    judge_model: str | None = None
    judge_key: str | None = None
    judge_concurrency: Positive = 16

    max_sessions: Positive = 20_000
    max_queued_writes: Positive = 50_000
    episode_cache_mb: Positive = 128

    @property
    def data_path(self) -> Path:
        return Path(self.data_dir).expanduser().resolve()

    @property
    def cache_path(self) -> Path:
        return Path(self.cache_dir).expanduser().resolve()


def _variable(field: str) -> str:
    return field.upper() if field in ("database_url", "space_host") else f"TRIAGE_{field.upper()}"


def read_settings(variables: Mapping[str, str] = os.environ, **flags: object) -> Settings:
    """A flag that is given wins over its variable. An empty variable counts as unset."""
    values: dict[str, object] = {
        field: value
        for field in Settings.__struct_fields__
        if (value := variables.get(_variable(field), "").strip())
    }
    values |= {field: value for field, value in flags.items() if value is not None}
    try:
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$.")
        field = path.rstrip("`")
        raise Invalid(f"{_variable(field)}={values[field]!r} is not valid: {cause}.") from None
