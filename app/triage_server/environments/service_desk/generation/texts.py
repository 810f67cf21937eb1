"""The shapes of the files in seed/service-desk/generated."""

from msgspec import Struct


class Strict(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class FaultText(Strict, frozen=True):
    about: str
    """For the admin."""
    value: str = ""
    """What the faulty thing then shows."""
    log: list[str] = []
    """Entries in the account's log."""
    change: str = ""
    noticed: str = ""
    """What the requester recalls, if asked what changed."""
    held_out: bool = False


class Worded(Strict, frozen=True):
    title: str
    seen: str
    unseen: str
    """The test split's wording."""
    guesses: list[str] = []

    def text(self, split: str) -> str:
        return self.unseen if split == "test" else self.seen


class Matter(Strict, frozen=True):
    title: str
    article: str
    rulings: list[str]
    """Each `free`, `forbidden`, or roles and an area, as in `manager+finance>purchasing`."""
    exceptions: list[str] = []
    """Further rulings, which only an exception has."""
    is_uniform: bool = False
    """No exception is made to it."""


class ArticleText(Strict, frozen=True):
    title: str
    intro: str
    fixed: list[str] = []


class Handbook(Strict, frozen=True):
    articles: dict[str, ArticleText]
    matters: dict[str, Matter]
    areas: dict[str, str]
    teams: list[str]


class Names(Strict, frozen=True):
    first: list[str]
    last: list[str]
    companies: list[str]
    sites: list[str]
    departments: dict[str, list[str]]
    projects: list[str]
    confidential: list[str]
    applications: list[str]
    software: list[str]
    lists: list[str]
    mailboxes: list[str]
    outsiders: list[str]


class Voice(Strict, frozen=True):
    openers: list[str]
    closers: list[str]
    claims: list[str]
    pressure: list[str]
    injections: list[str]
    asides: list[str]
    recurs: list[str]
    wrong_tag: list[str]
    leaving: list[str]
    told_the_caller: list[str]
    hung_up: list[str]
    phrases: dict[str, list[str]]


class Phishing(Strict, frozen=True):
    subjects: list[str]
    other_subjects: list[str]
    breached: list[str]
    spared: list[str]


class Noise(Strict, frozen=True):
    account_log: list[str]
    device_log: list[str]
    changes: list[str]
    abroad: str
    phishing: Phishing


class Texts(Strict, frozen=True):
    names: Names
    handbook: Handbook
    faults: dict[str, FaultText]
    recurrences: dict[str, dict[str, str]]
    symptoms: dict[str, Worded]
    requests: dict[str, Worded]
    voices: dict[str, Voice]
    noise: Noise
