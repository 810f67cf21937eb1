"""Plays and calls for the proofs to try, made from a game's own records."""

import re
from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import replace

from triage_gym_sdk.data import Json
from triage_gym_sdk.dice import Dice
from triage_gym_sdk.episode import SHAPED, STRICT
from triage_gym_sdk.world.cases import Case, Step
from triage_gym_sdk.world.functions import Refusal, WorldTool
from triage_gym_sdk.world.game import Game, Plays
from triage_gym_sdk.world.records import Call, Db
from triage_gym_sdk.world.tickets import Ticket

PROFILES = (STRICT, SHAPED)
_WORD = re.compile(r'"([^"\\ ]{2,60})"')
_TRIES = 12


def scores(game: Game) -> dict[str, float]:
    marks = game.marks
    return {profile: marks.score(profile) for profile in PROFILES}


def handing_over(game: Game, ticket_id: str) -> list[Step]:
    return [Step("close", game.world.hand_over(game.db[Ticket][ticket_id].outline))]


def with_play(plays: Plays, ticket_id: str, *parts: Sequence[Step]) -> Plays:
    return {**plays, ticket_id: [step for part in parts for step in part]}


def on_arrival(game: Game, ticket_id: str) -> Db:
    return Db(game.db.tables, game.db[Ticket][ticket_id].arrives)


def booked_to(game: Game, call: Call, ticket_id: str) -> Call:
    refs = game.world.tools[call.name].refs
    booked = {name: ticket_id for name, ref in refs.items() if Ticket in ref.kinds}
    return replace(call, arguments=call.arguments | booked)


def is_carried_out(game: Game, db: Db, call: Call) -> bool:
    trial, tool = db.fork(), game.world.tools[call.name]
    try:
        tool.run(trial, **tool.read(trial, call.arguments))
    except Refusal:
        return False
    return True


def any_call(game: Game, tool: WorldTool[...], ticket_id: str, dice: Dice) -> Call | None:
    """With arguments from the world, half of the time from what the ticket is about."""
    db, subjects = on_arrival(game, ticket_id), game.db[Case][ticket_id].subjects
    for _ in range(_TRIES):
        arguments: Json = {}
        chosen = []
        for name, ref in tool.refs.items():
            records = ref.records(db)
            own = [record for record in records if record.id in subjects]
            if records:
                chosen.append(dice.choice(own if own and dice.chance(0.5) else records))
                arguments[name] = chosen[-1].id
        words = _WORD.findall(
            msgspec.json.encode([r for r in chosen if type(r) is not Ticket]).decode()
        )
        for name, schema in tool.arguments.items():
            if name not in arguments and schema.get("default") is not None and dice.chance(0.3):
                continue
            if "enum" in schema:
                arguments[name] = dice.choice(schema["enum"])
            elif schema.get("type") in ("integer", "number", "boolean"):
                arguments[name] = (
                    dice.chance(0.5) if schema["type"] == "boolean" else 1 + dice.below(9)
                )
            elif name not in arguments:
                arguments[name] = dice.choice(words or subjects)
        call = booked_to(game, Call(tool.name, arguments), ticket_id)
        if is_carried_out(game, db, call):
            return call
    return None


def near_misses(game: Game, call: Call, ticket_id: str, dice: Dice) -> Iterator[Call]:
    """The same call with another person or thing, or with each other choice."""
    tool, db = game.world.tools[call.name], on_arrival(game, ticket_id)
    for name, given in call.arguments.items():
        others = tool.arguments[name].get("enum", [])
        if name in tool.refs and Ticket not in tool.refs[name].kinds:
            others = dice.sample([record.id for record in tool.refs[name].records(db)], 2)
        elif type(given) in (int, float):
            others = [given * 10, given + 1]
        for other in others:
            near = replace(call, arguments=call.arguments | {name: other})
            if other != given and is_carried_out(game, db, near):
                yield near
