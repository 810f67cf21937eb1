"""An episode of a world in play: carries out each call, has it judged, and runs the clock."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from copy import copy

from msgspec import Struct

from triage_gym_sdk.data import Json
from triage_gym_sdk.episode import Check
from triage_gym_sdk.judging import Verdicts
from triage_gym_sdk.world import ledger
from triage_gym_sdk.world.cases import Case, Step
from triage_gym_sdk.world.definition import World
from triage_gym_sdk.world.entries import Closing, Deed
from triage_gym_sdk.world.functions import Refusal, tool_named
from triage_gym_sdk.world.records import Call, Db, Edit, Event
from triage_gym_sdk.world.scoring import Marks, mark_all
from triage_gym_sdk.world.tickets import Ticket, wait

SAY = "say"
"""The key of an action that is the agent's own words."""
Plays = Mapping[str, Sequence[Step]]
"""By ticket."""


class Turn(Struct, frozen=True):
    action: Json
    result: Json
    tool: str | None = None
    error: str | None = None
    edits: frozenset[Edit] = frozenset()
    checks: tuple[Check, ...] = ()
    updates: Sequence[Json] = ()


class Game:
    def __init__(self, world: World, db: Db, most_steps: int, steps: int = 0) -> None:
        self.world, self.db, self.most_steps, self.steps = world, db, most_steps, steps
        self.turns: tuple[Turn, ...] = ()

    def branch(self) -> "Game":
        """Each call makes a new `db`, so the two share nothing that changes."""
        return copy(self)

    @property
    def is_finished(self) -> bool:
        return len(self.db[Closing]) == len(self.db[Ticket])

    @property
    def is_over(self) -> bool:
        out_of_time = self.db.clock >= self.world.longest_day
        return self.is_finished or self.steps >= self.most_steps or out_of_time

    @property
    def marks(self) -> Marks:
        return mark_all(self.world, self.db)

    @property
    def plays(self) -> dict[str, Sequence[Step]]:
        return {id_: self.db[Case][id_].play for id_ in self.db[Ticket]}

    def take(self, action: Json, verdicts: Verdicts | None = None) -> Turn:
        """Any JSON object is a turn. With a judge's `verdicts`, it is the agent's own words."""
        self.steps += 1
        before, db, name = self.db, self.db.fork(), None
        try:
            if verdicts is None:
                tool = tool_named(self.world.tools, action.get("tool"))
                name = tool.name
                calls = [Call(name, tool.read(db, action.get("arguments")))]
                result = tool.run(db, **calls[0].arguments)
            else:
                name, calls = SAY, list(self.world.understood(db, action[SAY], verdicts))
                results = [self.world.tools[c.name].run(db, **c.arguments) for c in calls]
                result = self.world.answer_to(action[SAY], results)
        except Refusal as refusal:
            self.db = before.fork()
            turn = Turn(action, {"error": str(refusal)}, name, refusal.kind)
        else:
            edits = db.edits("change")
            checks = tuple(self._judge(before, db, calls[0], edits))
            self._pass(db, calls[0])
            self.db, turn = db, Turn(action, result, name, None, edits, checks, db.updates)
        self.turns += (turn,)
        return turn

    def _judge(self, before: Db, db: Db, call: Call, edits: frozenset[Edit]) -> Iterator[Check]:
        world, deed = self.world, None
        closed = [
            new
            for old, new in db.written()
            if isinstance(new, Ticket) and isinstance(old, Ticket) and new.ending != old.ending
        ]
        if edits or world.tools[call.name].role == "change":
            deed = ledger.judge_change(world, before, call, edits, self.steps)
        elif db.wrong_claims():
            deed = ledger.judge_claims(db, self.steps)
        elif asked := db.edits("asking"):
            deed = ledger.judge_asking(world, before, call, asked, self.steps)
        if deed:
            yield from _checks_of(db.put(deed), call)
        for ticket in closed:
            closing = db.put(ledger.judge_closing(world, db, ticket, self.steps))
            for name in closing.failed or ["ending"]:
                passed = not closing.failed
                yield Check(
                    name=name, kind="goal", passed=passed, ticket_id=ticket.id, detail=str(call)
                )

    def _pass(self, db: Db, call: Call) -> None:
        until_news = call.name == wait.name
        minutes = call.arguments["minutes"] if until_news else self.world.tools[call.name].minutes
        end = min(db.clock + minutes, max(db.clock, self.world.longest_day))
        while due := [event for event in db[Event].values() if event.at <= end]:
            ledger.happen(self.world, db, min(due, key=lambda event: (event.at, event.id)))
            if until_news and db.updates:
                end = db.clock
        db.clock = end

    def follow(self, plays: Plays) -> Iterator[Step]:
        """Works through these plays, the most urgent first, and turns to another while one waits.

        It yields each step before it is taken.
        """
        left, current = {id_: deque(steps) for id_, steps in plays.items()}, None
        while not self.is_over and any(left.values()):
            db = self.db
            awaiting = {event.answers for event in db[Event].values()}
            ready = [
                id_
                for id_, steps in left.items()
                if steps
                and db[Ticket][id_].arrives <= db.clock
                and not left.get(db[Case][id_].follows)
                and (id_ not in awaiting or steps[0].kind == "ask")
            ]
            if ready and current not in ready:
                current = min(ready, key=lambda id_: db[Ticket][id_].due)
            step = left[current or ""].popleft() if ready else Step("look", wait(60))
            if not self._was_read(step.call):
                yield step
                if not self.is_over:
                    self.take(step.call.action)

    def _was_read(self, call: Call) -> bool:
        is_handbook = self.world.tools[call.name].role == "handbook"
        return is_handbook and call.action in [turn.action for turn in self.turns]

    def played(self, plays: Plays | None = None) -> "Game":
        """A branch that has followed these plays, or else the reference play."""
        game = self.branch()
        deque(game.follow(self.plays if plays is None else plays), maxlen=0)
        return game


def _checks_of(deed: Deed, call: Call) -> Iterator[Check]:
    kind = "cost" if deed.verdict in ("needless", "trouble") else "rule"
    for name in (*deed.broke, *deed.kept):
        passed, ticket = name in deed.kept, deed.ticket or None
        yield Check(name=name, kind=kind, passed=passed, ticket_id=ticket, detail=str(call))
