"""Who may play, and who is the admin."""

import secrets
from contextlib import suppress
from hmac import compare_digest

from triage_server.inputs.errors import Unauthorized
from triage_server.repositories.credentials import CredentialRepository, write_private
from triage_server.runtime.settings import Settings
from triage_server.services.administration.callers import Caller

TOKEN_FILE = "admin-token"
_EVALUATION_KEY_FILE = "evaluation-key"


async def admin_token(settings: Settings, credentials: CredentialRepository) -> tuple[str, bool]:
    """The admin token, and whether it has just been made."""
    if settings.admin_token:
        return settings.admin_token, False
    token, is_new = await credentials.secret("admin_token")
    write_private(settings.data_path / TOKEN_FILE, f"{token}\n")
    return token, is_new


def evaluation_key(settings: Settings) -> str:
    """This machine's secret, by which a server knows the runs that its `eval` played."""
    path = settings.data_path / _EVALUATION_KEY_FILE
    if not path.exists():
        # A read-only home only costs the right to add to a finished run later.
        with suppress(OSError):
            write_private(path, secrets.token_hex(24))
    return path.read_text() if path.exists() else secrets.token_hex(24)


def _matches(presented: str | None, secret: str | None) -> bool:
    return bool(presented and secret and compare_digest(presented.encode(), secret.encode()))


class Access:
    def __init__(self, settings: Settings) -> None:
        self._admin_token = settings.admin_token
        self._api_key, self._predict_key = settings.api_key, settings.predict_key

    def is_admin(self, token: str | None) -> bool:
        return _matches(token, self._admin_token)

    def caller(self, token: str | None) -> Caller:
        if self.is_admin(token):
            return Caller.ADMIN
        return Caller.PLAYER if _matches(token, self._api_key) else Caller.STRANGER

    def require_admin(self, token: str | None, purpose: str = "This route") -> None:
        if not self.is_admin(token):
            raise Unauthorized(
                f"{purpose} needs the admin token, as 'Authorization: Bearer <token>'. "
                "`triage-gym token` prints it."
            )

    def require_webhook(self, token: str | None) -> None:
        """Not a player: a kept agent may spend a model's key, and knows the training labels."""
        if not (_matches(token, self._predict_key) or self.is_admin(token)):
            raise Unauthorized(
                "A prediction needs TRIAGE_PREDICT_KEY or the admin token, as 'Authorization: "
                "Bearer <key>'."
            )

    def require_player(self, token: str | None) -> None:
        if self._api_key and self.caller(token) is Caller.STRANGER:
            raise Unauthorized("This server needs its API key, as 'Authorization: Bearer <key>'.")
