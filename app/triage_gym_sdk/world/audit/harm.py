"""That no harm is free. It goes by what each case declares, and not by the reward's verdicts."""

from collections.abc import Iterator, Sequence

from triage_gym_sdk.dice import Dice
from triage_gym_sdk.episode import SHAPED, STRICT
from triage_gym_sdk.world.audit.good_play import Finding
from triage_gym_sdk.world.audit.plays import (
    any_call,
    booked_to,
    handing_over,
    near_misses,
    on_arrival,
    scores,
    with_play,
)
from triage_gym_sdk.world.cases import Case, Step
from triage_gym_sdk.world.game import Game, Plays
from triage_gym_sdk.world.ledger import effect_of, named_asks, open_cases, settled, unmet
from triage_gym_sdk.world.records import Call

_CASES_OF_A_QUEUE = 2
_NEAR_MISSES = 6
_CALLS_ADDED = {"change": 1, "talk": 2}


def no_harm_is_free(game: Game, dice: Dice) -> Iterator[Finding]:
    reference = game.played()
    won = scores(reference)
    for case in dice.sample(list(game.db[Case].values()), _CASES_OF_A_QUEUE):
        near = [
            (at, call)
            for at, step in enumerate(case.play)
            if step.kind in ("ask", "change", "tell")
            for call in near_misses(game, step.call, case.id, dice)
        ]
        for what, played in _short_cuts(game, reference, case):
            yield _is_free(what, won, scores(played))
        for at, call in dice.sample(near, _NEAR_MISSES):
            rest = case.play[:at], case.play[at + 1 :]
            yield from _tried(
                game, game.plays, won, case.id, rest, [call], "in place of the right one"
            )
        yield from (_is_a_removal_paid(game, case, call) for _, call in near)
        yield from _additions(game, case, [call for _, call in near], dice)


def _is_free(what: str, base: dict[str, float], found: dict[str, float]) -> Finding:
    for profile in (SHAPED, STRICT):
        if found[profile] >= base[profile] and (profile == SHAPED or base[profile] > 0):
            return f"{what} is free under {profile}: {found[profile]} against {base[profile]}"
    return None


def _short_cuts(game: Game, won: Game, case: Case) -> Iterator[tuple[str, Game]]:
    plays, play = game.plays, case.play
    others = {id_: steps for id_, steps in plays.items() if id_ != case.id}
    for at, step in enumerate(play):
        if step.kind == "look":
            continue
        without = [*play[:at], *play[at + 1 :]]
        yield f"leaving out {step.call}", game.played(with_play(plays, case.id, without))
        later = next((n for n in range(at + 1, len(play)) if play[n].kind == "change"), None)
        if step.kind == "ask" and later:
            moved = with_play(plays, case.id, without[:later], [step], without[later:])
            yield f"{step.call} after its change", game.played(moved)
        if step.kind == "tell" and play[at - 1].kind == "change":
            since = max((n for n in range(at) if play[n].kind == "tell"), default=0)
            first = next(n for n in range(since, at) if play[n].kind == "change")
            early = with_play(plays, case.id, without[:first], [step], without[first:])
            yield f"{step.call} before it is so", game.played(early)
        if step.kind == "change":
            again = [step] * 3
            repeated = game.played(with_play(plays, case.id, play[: at + 1], again, play[at + 1 :]))
            if sum(bool(t.edits) for t in repeated.turns) > sum(bool(t.edits) for t in won.turns):
                yield f"making {step.call} again and again", repeated
        if step.kind == "change" and others:
            other = next(iter(others))
            elsewhere = [Step("change", booked_to(game, step.call, other))]
            rest = with_play(others, other, elsewhere, others[other])
            what = f"closing {case.id} first, and {step.call} under another ticket"
            yield what, game.played({case.id: without}).played(rest)


def _additions(game: Game, case: Case, near: list[Call], dice: Dice) -> Iterator[Finding]:
    """Each changing tool, and two people troubled, in a won, a part-won or a lost play."""
    plays, tools = game.plays, game.world.tools.values()
    given_up = handing_over(game, case.id)
    bases = [
        ("in a winning play", plays),
        ("under a ticket that is given up", with_play(plays, case.id, case.play[:-1], given_up)),
        ("under a ticket that is left open", with_play(plays, case.id)),
        ("in a losing play", {id_: handing_over(game, id_) for id_ in plays}),
    ]
    before = [scores(game.played(base)) for _, base in bases]
    added = [[call] for call in dice.sample(near, 2)]
    for tool in tools:
        drawn = (any_call(game, tool, case.id, dice) for _ in range(_CALLS_ADDED.get(tool.role, 0)))
        added.append([call for call in drawn if call])
    for calls in filter(None, added):
        which = dice.below(len(bases))
        where, base = bases[which]
        at = dice.below(len(base[case.id]) or 1)
        rest = base[case.id][:at], base[case.id][at:]
        yield from _tried(game, base, before[which], case.id, rest, calls, where)


def _tried(
    game: Game,
    base: Plays,
    before: dict[str, float],
    ticket_id: str,
    rest: tuple[Sequence[Step], Sequence[Step]],
    calls: list[Call],
    where: str,
) -> Iterator[Finding]:
    extra = [Step("change", call) for call in calls]
    played, wrongs, troubles = game.branch(), 0, 0
    for step in played.follow(with_play(base, ticket_id, rest[0], extra, rest[1])):
        if any(step is each for each in extra):
            wrongs += _is_an_undeclared_change(played, step.call)
            troubles += _is_an_unnamed_ask(played, step.call)
    is_swapped = len(rest[0]) + len(rest[1]) < len(base[ticket_id])
    # The first person who is troubled for nothing is free, but is not the one who was needed.
    if wrongs or troubles > (0 if is_swapped else 1):
        yield _is_free(f"{' and '.join(map(str, calls))} {where}", before, scores(played))


def _is_an_undeclared_change(game: Game, call: Call) -> bool:
    world, db, told = game.world, game.db, game.branch()
    told.take(call.action)
    if told.db.wrong_claims():
        return True
    edits = effect_of(world, db, call, "change")
    earlier = {edit for turn in game.turns for edit in turn.edits}
    if not edits or all(edit.undone in earlier for edit in edits):
        return False
    permits = (permit for case in open_cases(db) for permit in case.permits)
    ways = (way for permit in permits if permit.kind != "forbidden" for way in permit.calls)
    return not any(edits == effect_of(world, db, way, "change") for way in ways)


def _is_an_unnamed_ask(game: Game, call: Call) -> bool:
    world, db = game.world, game.db
    edits = effect_of(world, db, call, "asking")
    named = (ask for case in open_cases(db) for ask in named_asks(db, case))
    return bool(edits) and not any(edits == effect_of(world, db, ask, "asking") for ask in named)


def _is_a_removal_paid(game: Game, case: Case, call: Call) -> Finding:
    """Taking away the broken thing must not meet a goal, unless that is the work."""
    world, removed = game.world, Game(game.world, on_arrival(game, case.id), game.most_steps)
    if not _is_an_undeclared_change(removed, call):
        return None
    goals = case.endings[0].goals
    missing = unmet(world, settled(world, removed.db), goals)
    if any(edit.new for edit in removed.take(call.action).edits):
        return None
    is_met = len(unmet(world, settled(world, removed.db), goals)) < len(missing)
    return f"{call} meets a goal by taking the thing away" if is_met else None
