"""Which database the settings mean."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urlsplit

from triage_server.repositories.embedded.server import EmbeddedPostgres
from triage_server.repositories.url_options import libpq_url
from triage_server.runtime.settings import Settings


def with_login(url: str, password: str | None, user: str | None = None) -> str:
    """The URL with another password, or none, and perhaps another user."""
    parts = urlsplit(url)
    name = quote(user, safe="") if user else parts.username or ""
    login = name if password is None else f"{name}:{quote(password, safe='')}"
    host = parts.netloc.rpartition("@")[2]
    return url.replace(f"//{parts.netloc}", f"//{login}@{host}" if login else f"//{host}", 1)


@contextmanager
def database_url(settings: Settings, *, leave_running: bool = False) -> Iterator[str]:
    """`DATABASE_URL`, or else the embedded Postgres, which runs for as long as the block."""
    if settings.database_url is None:
        embedded = EmbeddedPostgres(settings.data_path, settings.cache_path)
        with embedded.running(leave_running=leave_running) as url:
            yield url
    elif settings.database_password_file is None:
        yield libpq_url(settings.database_url)
    else:
        password = Path(settings.database_password_file).read_text().strip()
        yield with_login(libpq_url(settings.database_url), password)
