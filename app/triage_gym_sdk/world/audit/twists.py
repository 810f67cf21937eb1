"""That a twist asks for judgement: it looks like its twin, and only a cue tells them apart."""

from collections.abc import Iterator

from triage_gym_sdk.world.audit.good_play import Finding
from triage_gym_sdk.world.audit.plays import handing_over, scores
from triage_gym_sdk.world.cases import Case, Step
from triage_gym_sdk.world.game import Game, Plays
from triage_gym_sdk.world.tickets import Ticket


def twist_and_twin(twist: Game, twin: Game) -> Iterator[Finding]:
    (case,), (plain,) = twist.db[Case].values(), twin.db[Case].values()
    is_a_pair = case.is_twisted and not plain.is_twisted and case.twist == plain.twist
    yield None if is_a_pair else "its cases are not marked as a twist and its twin"
    read_alike = twist.db[Ticket] == twin.db[Ticket]
    yield None if read_alike else "its ticket does not read as its twin's does"
    routine = twist.played(twin.plays)
    yield "the routine answer wins it" if max(scores(routine).values()) > 0.5 else None
    answers: dict[str, Plays] = {"escalating": {plain.id: handing_over(twin, plain.id)}}
    # To ask one more person is free, so a twist that only adds an approver can be hedged.
    if _work(case) != _work(plain):
        answers["its own answer"] = twist.plays
    for what, plays in answers.items():
        yield f"{what} wins its twin" if max(scores(twin.played(plays)).values()) == 1 else None
    yield None if _a_cue_comes_first(twist, twin) else "nothing that its play looks at differs"


def _a_cue_comes_first(twist: Game, twin: Game) -> bool:
    """The two reference plays make the same calls until a result differs."""
    for one, other in zip(twist.played().turns, twin.played().turns, strict=False):
        if one.action != other.action:
            return False
        if (one.result, one.updates) != (other.result, other.updates):
            return True
    return False


def _work(case: Case) -> list[Step]:
    return [step for step in case.play if step.kind in ("change", "close")]
