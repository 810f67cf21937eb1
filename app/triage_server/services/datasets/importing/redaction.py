"""Masks email addresses and phone numbers. docs/importing.md says what it does not catch."""

import re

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


def redact(text: str) -> str:
    if "@" in text:
        text = _EMAIL.sub("[email]", text)
    return _PHONE.sub("[phone]", text)
