"""The installed environments, found by their entry points. One that is broken is skipped."""

import logging
from importlib.metadata import EntryPoint, entry_points

from triage_gym_sdk import SPLITS, Environment, Setup, schema_of
from triage_gym_sdk.environment import ENTRY_POINTS, NAME
from triage_gym_sdk.prompts import check_prompt
from triage_server.inputs.errors import NotFound
from triage_server.installed.seed_files import read_shipped

logger = logging.getLogger(__name__)


def _is_ours(entry: EntryPoint) -> bool:
    return entry.module.startswith("triage_server.environments.")


def _loaded(entry: EntryPoint) -> Environment:
    environment = entry.load()
    if not isinstance(environment, Environment):
        raise TypeError(f"{entry.value} is not a triage_gym_sdk.Environment")
    if environment.name != entry.name or not NAME.fullmatch(entry.name):
        raise ValueError("its name must be its entry point's, in lower case with hyphens")
    # Ours are tested, and every command would pay for reading their data.
    if not _is_ours(entry):
        _try_out(environment)
    return environment


def _try_out(environment: Environment) -> None:
    """Does what a server's start and a first reset would, so that neither fails later."""
    rules, presentation = environment.rules, environment.presentation
    for name in environment.data.names:
        source = read_shipped(environment, name)
        profile, version = next(iter(rules.profiles.items()))
        setup = Setup(
            task=rules.task(None).name,
            seed=0,
            dataset=source.dataset,
            split=next(split for split in SPLITS if split in source.dataset.sizes),
            profile=profile,
            reward_version=version,
        )
        state = environment.start(setup, [source.item(slot) for slot in rules.pick(setup)])
        check_prompt(presentation, environment.observe(state))
        presentation.tools(source.dataset)
    schema_of(presentation.observation)


def _discover() -> tuple[dict[str, Environment], dict[str, str]]:
    found: dict[str, Environment] = {}
    broken: dict[str, str] = {}
    for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: not _is_ours(entry)):
        try:
            if entry.name in found:
                raise ValueError("another installed environment has that name")
            found[entry.name] = _loaded(entry)
        except (Exception, SystemExit) as error:
            broken[entry.name] = cause = f"{type(error).__name__}: {error}"
            logger.warning("The environment %s (%s) is skipped. %s", entry.name, entry.value, cause)
    in_order = sorted(found.values(), key=lambda each: (each.rank, each.name))
    return {each.name: each for each in in_order}, broken


ENVIRONMENTS, BROKEN = _discover()
PLUG_INS = ENVIRONMENTS.keys() - {e.name for e in entry_points(group=ENTRY_POINTS) if _is_ours(e)}


def environment_named(name: str) -> Environment:
    if name in ENVIRONMENTS:
        return ENVIRONMENTS[name]
    if name in BROKEN:
        cause = f"The environment {name!r} could not be loaded. `triage-gym environments` says why."
    else:
        cause = f"There is no environment {name[:80]!r}. Choose from: {', '.join(ENVIRONMENTS)}."
    raise NotFound(cause, field="env")


def import_target() -> str:
    """The name of the environment that plays a help desk's export."""
    return next(name for name, each in ENVIRONMENTS.items() if each.data.takes_imports)
