"""What every fork of `harness.forks` starts with."""

import gc
from importlib import import_module

import click

from triage_server.cli.main import main

_IMPORTED_ON_USE = (
    "triage_server.hosting.workers",
    "alembic.command",
    "sqlalchemy.dialects.postgresql.asyncpg",
    "openai.resources.chat",
    "scipy.stats",
    "sklearn.feature_extraction.text",
    "sklearn.linear_model",
    "pytest",
)

for command in main.list_commands(click.Context(main)):
    main.get_command(click.Context(main), command)
for module in _IMPORTED_ON_USE:
    import_module(module)
# A collection would write to every object, and so copy the pages that the forks share.
gc.freeze()
