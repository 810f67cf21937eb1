"""A world while it is being built, which is the only time that it is changed in place."""

from dataclasses import dataclass, field

from triage_gym_sdk import Dice
from triage_gym_sdk.generation import fill
from triage_server.environments.service_desk.generation.texts import Texts, Voice
from triage_server.environments.service_desk.world import Person, World

ENTANGLED_FROM_LEVEL = 7
"""From here on tickets bear on one another, and things stand in the way of requests."""


@dataclass
class Workshop:
    texts: Texts
    dice: Dice
    split: str
    level: int
    world: World
    staff: list[Person] = field(default_factory=list)
    """Those whom no ticket is about yet."""
    heads: dict[str, str] = field(default_factory=dict)
    officers: dict[str, str] = field(default_factory=dict)
    leaders: list[str] = field(default_factory=list)
    """Those who approve things. No ticket is about them."""
    breached: list[str] = field(default_factory=list)
    """The leaders whose password somebody else has."""
    relied_on: set[str] = field(default_factory=set)
    """The systems that some ticket needs as they now are."""

    @property
    def voice(self) -> Voice:
        return self.texts.voices["unseen" if self.split == "test" else "seen"]

    @property
    def is_entangled(self) -> bool:
        return self.level >= ENTANGLED_FROM_LEVEL

    def line_managers(self) -> list[str]:
        """Heads and team leads who are in today, stand in for nobody, and are not breached."""
        people = [self.world.people[id_] for id_ in self.leaders]
        apart = (*self.officers.values(), *self.breached, *(each.delegate for each in people))
        return [each.id for each in people if not each.delegate and each.id not in apart]

    def sometimes(self, from_level: int, probability: float) -> bool:
        return self.level >= from_level and self.dice.chance(probability)

    def say(self, template: str, **blanks: object) -> str:
        return fill(template, self.dice, blanks) if "{" in template else template

    def take(self, person: Person | None = None) -> Person:
        """Somebody for a ticket to be about, so that no two tickets get in each other's way."""
        person = person or self.dice.choice(self.staff)
        self.staff = [each for each in self.staff if each is not person]
        return person

    def log(self, source: str, entry: str, hour: int | None = None) -> None:
        hour, minute = hour or 5 + self.dice.below(3), self.dice.below(60)
        entries = self.world.logs.setdefault(source, [])
        entries.append(f"{hour:02}:{minute:02} {entry}")
        entries.sort()

    def record_change(self, text: str) -> None:
        self.world.changes.append(f"CHG-{1_000 + self.dice.below(9_000)}: {text}")
