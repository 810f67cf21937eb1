"""Refusals. Their text is shown to the caller, so it holds no truth."""

from typing import ClassVar


class TriageError(Exception):
    status: ClassVar[int] = 400

    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class Invalid(TriageError):
    """A value that can't be used, such as a reset's option. An action is never refused."""

    status = 422
