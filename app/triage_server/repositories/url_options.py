"""A database URL as a host gives it, in the form that both libpq and asyncpg obey."""

import logging
import ssl
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from triage_server.inputs.errors import Invalid

logger = logging.getLogger(__name__)

_OBEYED = {
    *("host", "port", "dbname", "user", "password", "passfile", "service", "application_name"),
    *("sslmode", "sslcert", "sslkey", "sslrootcert", "sslcrl", "sslpassword", "sslnegotiation"),
    *("ssl_min_protocol_version", "ssl_max_protocol_version", "target_session_attrs"),
    *("krbsrvname", "gsslib", "options"),
}
# libpq's, which asyncpg lacks, and those of Prisma and Supabase.
_IGNORED = {
    *("channel_binding", "connect_timeout", "fallback_application_name", "gssencmode"),
    *("keepalives", "keepalives_count", "keepalives_idle", "keepalives_interval"),
    *("load_balance_hosts", "require_auth", "sslcompression", "sslsni", "tcp_user_timeout"),
    *("connection_limit", "pgbouncer", "pool_timeout", "supa"),
}
_RENAMED = {"schema": "search_path", "currentSchema": "search_path", "database": "dbname"}


def libpq_url(url: str) -> str:
    scheme, separator, rest = url.partition("://")
    if not separator or scheme.partition("+")[0] not in ("postgres", "postgresql"):
        raise Invalid("DATABASE_URL must look like postgres://user:password@host:5432/database.")
    base, _, query = f"postgresql://{rest}".partition("?")
    given = {_RENAMED.get(name, name): value for name, value in parse_qsl(query)}
    if given.get("gssencmode") == "require":
        raise Invalid("DATABASE_URL has gssencmode=require, which is unsupported. Use sslmode.")
    if mode := given.pop("ssl", None):
        given.setdefault("sslmode", {"true": "require", "false": "disable"}.get(mode, mode))
    if ignored := sorted(given.keys() & _IGNORED):
        logger.warning("These options of DATABASE_URL are ignored: %s.", ", ".join(ignored))
    kept = {name: value for name, value in given.items() if name in _OBEYED}
    # Any other is taken for a setting of the server, which refuses by name one that it lacks.
    for name in sorted(given.keys() - _OBEYED - _IGNORED):
        value = given[name].replace("\\", "\\\\").replace(" ", "\\ ")
        kept["options"] = f"{kept.get('options', '')} -c{name}={value}".lstrip()
    return f"{base}?{urlencode(kept, quote_via=quote)}" if kept else base


def asyncpg_arguments(url: str) -> dict[str, Any]:
    """asyncpg would take `sslrootcert=system` for the name of a file."""
    options = dict(parse_qsl(url.partition("?")[2]))
    if options.get("sslrootcert") != "system":
        return {"dsn": url}
    context = ssl.create_default_context()
    if "sslcert" in options:
        context.load_cert_chain(
            options["sslcert"], options.get("sslkey"), options.get("sslpassword")
        )
    return {"dsn": url, "ssl": context}
