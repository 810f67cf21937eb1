"""Masks email addresses, phone numbers and passwords. docs/importing.md says what it misses."""

import re

import msgspec

from triage_server.repositories.staged_ticket import KEPT, StagedTicket, text_key
from triage_server.services.datasets.importing.answers import resolution_answer

_EMAIL = re.compile(r"(?<![\w.%+-])[\w.%+-][\w.%+'-]{0,63}@[\w-]{1,63}(?:\.[\w-]{1,63})+")
_PHONE = re.compile(
    r"""
    (?=[+(\d]) (?<![\w+]) (?<!\w[./-])
    (?: \+\d{1,3} (?:[ .-]?\(\d{1,4}\))? (?:[ ./-]?\d){6,13}    # +44 (0)20 7946 0958
      | (?:1[ .-]?)? \(\d{2,5}\) (?:[ .-]?\d){6,9}              # (415) 555-0132
      | (?:1[ .-])? \d{3}[ .-]\d{3}[ .-]\d{4}                   # 415-555-0132
      | (?!\d\d[./-]\d\d[./-]\d{4}) 0\d (?:[ ./-]?\d){7,13}     # 06 12 34 56 78, but no date
      | \d{3}-\d{4}                                             # 555-0132
      | 1?[2-9]\d{9}                                            # 4155550132
    )
    (?!\d|[.:-]\d|(?!x|ext)\w)
    """,
    re.VERBOSE,
)
_SECRETS = (
    *("password", "passwd", "pwd", "pw", "passcode", "passphrase", "pin", "secret", "token"),
    *("api key", "api_key", "api-key", "apikey", "contraseña", "clave", "passwort", "kennwort"),
    *("mot de passe", "mdp", "senha", "palavra-passe"),
)
# After a colon it is whatever follows. In a sentence it must not look like a word.
_PASSWORD = re.compile(
    rf"""
    ( (?<![^\W_]) (?:{"|".join(map(re.escape, _SECRETS))}) ["']?
      (?: [ \t]{{0,9}} [:=] [ \t]{{0,9}}
        | (?: :? \s{{1,9}} (?:(?:is|was|to|es|ist|lautet|est|é|è) :? \s{{1,9}})? )
          (?= \S{{4}} ) (?= ["'] | \S{{0,64}}? (?:\d|[@#$%*_]) ) ) )
    (?! \[(?:password|email|phone)] ) (?: "[^"\n]{{1,128}}" | '[^'\n]{{1,128}}' | \S+ )
    """,
    re.VERBOSE | re.IGNORECASE,
)
MASKS = {"[email]": "email addresses", "[phone]": "phone numbers", "[password]": "passwords"}


def redact(text: str) -> str:
    lowered = text.lower()
    if any(word in lowered for word in _SECRETS):
        text = _PASSWORD.sub(r"\1[password]", text)
    if "@" in text:
        text = _EMAIL.sub("[email]", text)
    return _PHONE.sub("[phone]", text)


def redacted(ticket: StagedTicket) -> StagedTicket | None:
    """None if that leaves nothing to grade."""
    title, body, answer = (
        redact(ticket.title),
        redact(ticket.body),
        msgspec.json.decode(ticket.answer),
    )
    is_untouched = (title, body) == (ticket.title, ticket.body)
    # A title that stands alone is also the description.
    is_alone = title == body and ticket.raw_key != text_key(f"{ticket.title}\n{ticket.body}")
    shown = f"{title}\n{'' if is_alone else body}"
    answer.pop("keywords", None)
    answer |= resolution_answer(redact(answer.pop("resolution", "")), shown)
    if not ("resolution" in answer or ticket.priority or ticket.category or ticket.assigned_team):
        return None
    if KEPT in answer:
        answer[KEPT] = {column: redact(value) for column, value in answer[KEPT].items()}
    return ticket._replace(
        text_key=ticket.text_key if is_untouched else text_key(shown),
        title=title,
        body=body,
        user_name=redact(ticket.user_name),
        user_department=redact(ticket.user_department),
        answer=msgspec.json.encode(answer).decode(),
    )


def all_redacted(tickets: list[StagedTicket]) -> list[StagedTicket]:
    return list(filter(None, map(redacted, tickets)))
