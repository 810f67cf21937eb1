"""The `triage-gym` command."""

import logging
import sys
from importlib import import_module

import click

from triage_server.inputs.errors import TriageError
from triage_server.runtime.version import VERSION

# Each is imported only when it is run, so that no command pays for another's libraries.
_COMMANDS = {
    "serve": "serve:serve",
    "eval": "evaluate:evaluate",
    "import": "import_file:import_file",
    "datasets": "datasets:datasets",
    "company": "company:company",
    "environments": "environments:environments",
    "new": "environments:new",
    "audit": "audit:audit",
    "generate": "generate:generate",
    "replay": "replay:replay",
    "regrade": "replay:regrade",
    "compare": "compare:compare",
    "report": "report:report",
    "predict": "predict:predict",
    "promise": "promises:promise",
    "check": "promises:check",
    "export": "export:export",
    "token": "token:token",
    "db": "db:db",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, _, name = _COMMANDS[cmd_name].partition(":")
        command: click.Command = getattr(import_module(f"triage_server.cli.{module}"), name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (TriageError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="triage-gym")
def main() -> None:
    """Ticket-triage environments for agents, with every step kept in Postgres."""
    logging.basicConfig(format="%(message)s", stream=sys.stderr)
    logging.getLogger("triage_server").setLevel(logging.INFO)
