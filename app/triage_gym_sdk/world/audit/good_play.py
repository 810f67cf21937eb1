"""That good work wins: the reference play, from what was shown, and other good plays."""

from collections.abc import Iterator

from msgspec.json import encode

from triage_gym_sdk.dice import Dice
from triage_gym_sdk.world.audit.plays import any_call, scores, with_play
from triage_gym_sdk.world.cases import Case, Step, needs_of
from triage_gym_sdk.world.game import Game, Plays
from triage_gym_sdk.world.ledger import unmet
from triage_gym_sdk.world.presentation import first_tickets
from triage_gym_sdk.world.tickets import Ticket, wait

Finding = str | None
"""What is wrong with one thing that was tried."""


def _in_full(game: Game, ticket: str, check: str) -> str:
    """A goal with its arguments, if the check is one."""
    case = game.db[Case][ticket]
    goals = (goal for goal in (*case.endings[0].goals, *case.keeps) if goal.name == check)
    return next((str(goal) for goal in goals if unmet(game.world, game.db, [goal])), check)


def _why_lost(game: Game) -> str:
    refused = [
        f"{t.action['tool']} is refused ({t.result['error']})" for t in game.turns if t.error
    ]
    failed = [
        f"{mark.ticket} fails " + ", ".join(_in_full(game, mark.ticket, n) for n in mark.failed)
        for mark in game.marks.tickets
        if mark.failed
    ]
    return "; ".join([*refused[:1], *failed[:2]]) or "it does something that costs"


def solvable(game: Game, dice: Dice) -> Iterator[Finding]:
    won = game.played()
    is_clean = min(scores(won).values()) == 1 and not any(turn.error for turn in won.turns)
    yield None if is_clean else f"it can't be won by its reference play: {_why_lost(won)}"
    idle = game.branch()
    while wait.name in game.world.tools and not idle.is_over and idle.steps < 200:
        idle.take(wait(480).action)
    for ended in (game, idle):
        worst = max(scores(ended).values(), key=abs)
        yield f"doing nothing scores {worst}" if worst else None


def grounded(game: Game, dice: Dice) -> Iterator[Finding]:
    world = game.world
    shown = [world.briefing, world.setting(game.db), encode(first_tickets(game.db)).decode()]
    for turn in game.played().turns:
        tool = world.tools[turn.action["tool"]]
        for name, value in turn.action["arguments"].items():
            # A number may have been worked out.
            if isinstance(value, str) and "enum" not in tool.arguments[name]:
                sought = encode(value).decode().strip('"')
                is_shown = any(sought in text for text in reversed(shown))
                yield None if is_shown else f"{tool.name} is given {value!r}, which nothing showed"
        shown.append(encode((turn.result, turn.updates)).decode())


def other_good_plays(game: Game, dice: Dice) -> Iterator[Finding]:
    for case in dice.sample(list(game.db[Case].values()), 3):
        for what, plays in _variations(game, case, dice):
            ended = game.played(plays)
            # A tool may insist on an order, and says so.
            if not (what == "another order" and any(turn.error for turn in ended.turns)):
                is_won = min(scores(ended).values()) == 1
                yield None if is_won else f"{what} loses: {_why_lost(ended)}"


def _variations(game: Game, case: Case, dice: Dice) -> Iterator[tuple[str, Plays]]:
    plays, play = game.plays, case.play
    changes = [at for at, step in enumerate(play) if step.kind == "change"]
    end = changes[-1] + 1 if changes else len(play) - 1
    is_ordered = any(permit.after for permit in case.permits if permit.kind == "work")
    if len(changes) > 1 and not (is_ordered or any(step.kind == "tell" for step in play[:end])):
        rest = [step for step in play[:end] if step.kind != "change"]
        backwards = [play[at] for at in reversed(changes)]
        yield "another order", with_play(plays, case.id, rest, backwards, play[end:])
    looking = [t for t in game.world.tools.values() if t.role not in ("talk", "change", "close")]
    calls = [any_call(game, tool, case.id, dice) for tool in looking if tool is not wait]
    looks = [Step("look", call) for call in calls if call]
    yield "looking further", with_play(plays, case.id, looks, play[:-1], looks, play[-1:])
    for at, step in enumerate(play):
        for other in step.instead:
            replaced = with_play(
                plays, case.id, play[:at], [Step(step.kind, other)], play[at + 1 :]
            )
            yield f"{other} in place of {step.call}", replaced
    for permit in (permit for permit in case.permits if permit.kind == "precaution"):
        needs = needs_of(game.db, game.db[Ticket][case.id], permit)
        by_then = game.played(with_play(plays, case.id, play[:end])).db
        if not (any(need.stop for need in needs) or unmet(game.world, by_then, permit.after)):
            first = [step for need in needs for step in need.steps]
            made = filter(None, (permit.calls[0], permit.lifted_by))
            extra = [*first, *(Step("change", call) for call in made)]
            added = with_play(plays, case.id, play[:end], extra, play[end:])
            yield f"the precaution {permit.calls[0]}", added
