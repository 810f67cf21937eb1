"""What every fork of `harness.forks` starts with."""

import gc
from importlib import import_module

import click
from sqlalchemy.orm import configure_mappers

from triage_server.cli.main import main
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.installed.seed_files import read_shipped

_IMPORTED_ON_USE = (
    "triage_server.hosting.workers",
    "litestar._kwargs",
    "litestar.plugins.attrs",
    "litestar.plugins.pydantic",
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
for environment in ENVIRONMENTS.values():
    for dataset in environment.data.names:
        read_shipped(environment, dataset)
configure_mappers()
# A collection would write to every object, and so copy the pages that the forks share.
gc.freeze()
