"""Refusals that any layer may raise. Their text is shown to the caller, so it holds no truth."""

from triage_gym_sdk.errors import Invalid as Invalid
from triage_gym_sdk.errors import TriageError as TriageError


class Malformed(TriageError):
    """The input is not JSON at all."""


class Unauthorized(TriageError):
    status = 401


class Forbidden(TriageError):
    status = 403


class NotFound(TriageError):
    status = 404


class Conflict(TriageError):
    status = 409


class TooLarge(TriageError):
    status = 413


class TooOften(TriageError):
    status = 429

    def __init__(self, message: str, wait_seconds: int) -> None:
        super().__init__(message)
        self.headers = {"Retry-After": str(wait_seconds)}


class HeadersTooLarge(TriageError):
    status = 431


class AgentFailure(TriageError):
    """A model's API gave no answer. That says nothing of the model, so it is never a score."""

    status = 502


class Unavailable(TriageError):
    """The database is away. The same call may work in a moment."""

    status = 503


class Overloaded(Unavailable):
    """A limit on sessions or queued writes is reached."""
