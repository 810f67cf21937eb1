"""A client for Triage Gym."""

from triage_gym.async_client import AsyncClient
from triage_gym.client import Client
from triage_gym.email import EmailTriageClient
from triage_gym.errors import (
    Conflict,
    InvalidRequest,
    NotFound,
    TriageGymError,
    TriageGymWarning,
    Unauthorized,
    Unavailable,
)
from triage_gym.local import AsyncLocalClient, LocalClient
from triage_gym.results import Result

__all__ = [
    "AsyncClient",
    "AsyncLocalClient",
    "Client",
    "Conflict",
    "EmailTriageClient",
    "InvalidRequest",
    "LocalClient",
    "NotFound",
    "Result",
    "TriageGymError",
    "TriageGymWarning",
    "Unauthorized",
    "Unavailable",
]
