"""The facts that a generated ticket states, and the labels that the triage policy gives them."""

from msgspec import Struct
from msgspec.structs import replace

from triage_gym_sdk.dice import Dice

PRIORITIES = ("LOW", "MEDIUM", "HIGH", "CRITICAL")
CATEGORIES = ("HARDWARE", "SOFTWARE", "NETWORK", "SECURITY", "ACCESS", "OTHER")
TEAMS = ("HELPDESK", "SYSADMIN", "NETWORK_OPS", "SECURITY_OPS", "DEVOPS", "MANAGEMENT")

_RAISE_PRIORITY = ("work_stopped", "many_people", "due_soon")
_KEEP_THEIR_TEAM = ("SECURITY", "NETWORK")


class Facts(Struct, frozen=True):
    breach: bool = False
    work_stopped: bool = False
    many_people: bool = False
    due_soon: bool = False
    reported_twice: bool = False

    def priority(self) -> str:
        level = self.work_stopped + self.many_people + self.due_soon + 2 * self.breach
        return PRIORITIES[min(level, len(PRIORITIES) - 1)]

    def team(self, category: str, usual_team: str) -> str:
        escalates = self.reported_twice and category not in _KEEP_THEIR_TEAM
        return "MANAGEMENT" if escalates else usual_team


def draw_pair(
    dice: Dice, category: str, *, breach: bool, breach_share: float
) -> tuple[tuple[Facts, Facts], str]:
    """Two sets of facts with different labels, and the one fact that sets them apart.

    Every priority and every team is equally likely. A breach is never below HIGH, so the other
    problems lean low by as much as the `breach_share` of their split leans high.
    """
    is_high = breach or dice.chance((0.5 - breach_share) / (1 - breach_share))
    raised = 2 * is_high - 2 * breach
    order = dice.shuffled(_RAISE_PRIORITY)
    if category not in _KEEP_THEIR_TEAM and dice.chance(0.5):
        differing, raised = "reported_twice", raised + dice.below(2)
    else:
        differing = order[raised]
    without = Facts(
        breach=breach,
        reported_twice=category == "NETWORK" and dice.chance(0.25),
        **dict.fromkeys(order[:raised], True),
    )
    return (without, replace(without, **{differing: True})), differing
