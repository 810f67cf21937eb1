"""Options that several commands check alike."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def a_number(_: click.Context, __: click.Parameter, given: float | None) -> float | None:
    """NaN lies in every range, and passes every gate."""
    if given is not None and math.isnan(given):
        raise click.BadParameter("nan is not a number.")
    return given


def option_once(name: str, **settings: Any) -> Callable[[Any], Any]:
    """For an option that says what to delete. Click would take the last of several, or a blank."""

    def only(_: click.Context, __: click.Parameter, given: tuple[Any, ...]) -> Any:
        if len(given) > 1 or "" in given:
            raise click.BadParameter("give it once, with a value.")
        return given[0] if given else None

    return click.option(name, multiple=True, callback=only, **settings)
