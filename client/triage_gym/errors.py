"""The server's refusals, as exceptions that carry its own message."""

from typing import Any


class TriageGymError(Exception):
    def __init__(self, message: str, status: int | None = None, field: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.status = status
        self.field = field


class InvalidRequest(TriageGymError):
    """A bad value, or input past a limit."""


class Unauthorized(TriageGymError):
    """The API key or the admin token is needed."""


class NotFound(TriageGymError):
    """No such environment, episode, dataset or ticket."""


class Conflict(TriageGymError):
    """No episode has been started, or it has ended."""


class Unavailable(TriageGymError):
    """The server or its database stayed away for as long as the client retried."""


class TriageGymWarning(UserWarning):
    """The server took a call, but perhaps not as it was meant: a misspelt option, for one."""


_BY_STATUS: dict[int, type[TriageGymError]] = {
    **dict.fromkeys((400, 413, 422), InvalidRequest),
    **dict.fromkeys((401, 403), Unauthorized),
    404: NotFound,
    409: Conflict,
    **dict.fromkeys((502, 503, 504), Unavailable),
}


def error_from(problem: dict[str, Any]) -> TriageGymError:
    kind = _BY_STATUS.get(problem["status"], TriageGymError)
    return kind(problem["detail"], problem["status"], problem.get("field"))
