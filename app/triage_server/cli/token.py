"""`triage-gym token`"""

import click

from triage_server.cli.output import json_option, print_result
from triage_server.cli.session import with_services
from triage_server.services.administration.access import admin_token


@click.command()
@json_option
def token(as_json: bool) -> None:
    """Print the admin token."""
    value, _ = with_services(lambda services: admin_token(services.settings, services.credentials))
    print_result({"admin_token": value}, value, as_json=as_json)
