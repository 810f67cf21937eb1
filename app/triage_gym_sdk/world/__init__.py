"""The kit for worlds, in which an agent changes records through tools. See docs/worlds.md."""

from triage_gym_sdk.data import GENERATED, Data
from triage_gym_sdk.environment import Environment
from triage_gym_sdk.world.baselines import WorldBaselines
from triage_gym_sdk.world.cases import (
    Case,
    Draft,
    Ending,
    Need,
    Permit,
    Rule,
    Step,
    Stop,
    rules_in,
)
from triage_gym_sdk.world.definition import Draw, World, job
from triage_gym_sdk.world.functions import Ref, Refusal, event, goal, tool
from triage_gym_sdk.world.presentation import WorldPresentation
from triage_gym_sdk.world.records import Call, Claim, Db, Edit, Record
from triage_gym_sdk.world.rules import WorldRules
from triage_gym_sdk.world.scenarios import Scenarios
from triage_gym_sdk.world.tickets import (
    ESCALATED,
    REJECTED,
    RESOLVED,
    Ticket,
    TicketId,
    close,
    open_ticket,
    time_of,
    wait,
)

__all__ = [
    "ESCALATED",
    "REJECTED",
    "RESOLVED",
    "Call",
    "Case",
    "Claim",
    "Db",
    "Draft",
    "Draw",
    "Edit",
    "Ending",
    "Need",
    "Permit",
    "Record",
    "Ref",
    "Refusal",
    "Rule",
    "Step",
    "Stop",
    "Ticket",
    "TicketId",
    "World",
    "close",
    "environment_of",
    "event",
    "goal",
    "job",
    "open_ticket",
    "rules_in",
    "time_of",
    "tool",
    "wait",
]


def environment_of(world: World, *, package: str | None = None, rank: int = 100) -> Environment:
    """What an entry point names. `package` holds the folder `seed/generated`, if there is one."""
    rules = WorldRules.of(world)
    return Environment(
        name=world.name,
        description=world.description,
        rules=rules,
        presentation=WorldPresentation.of(world),
        # A scenario takes milliseconds to make, so a start samples none.
        data=Data(
            package=package,
            generators={GENERATED: lambda files: Scenarios(world, world.read(files))},
            default=GENERATED,
            version=world.version,
            sampled=0,
        ),
        baselines=WorldBaselines(rules),
        rank=rank,
    )
