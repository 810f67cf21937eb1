"""Signs a browser in. Its cookie is a random value, which says nothing of the token."""

import hmac
import secrets
from datetime import timedelta

from triage_server.inputs.errors import Unauthorized
from triage_server.repositories.console_sessions import ConsoleSessionRepository
from triage_server.runtime.settings import Settings

LIFETIME = timedelta(hours=12)


def new_cookie() -> str:
    return secrets.token_urlsafe(32)


def _signed(secret: str, cookie: str) -> str:
    return hmac.new(secret.encode(), cookie.encode(), "sha256").hexdigest()


def form_token(cookie: str) -> str:
    """What a form sends back, to show that a page of ours made it."""
    return _signed(cookie, "form")


class ConsoleSessions:
    """A session is stored under its cookie as signed by the secret, so a new secret ends it."""

    def __init__(self, settings: Settings, sessions: ConsoleSessionRepository) -> None:
        self._secrets = [each for each in (settings.admin_token, settings.api_key) if each]
        self._sessions = sessions

    async def sign_in(self, presented: str) -> str:
        """Takes the admin token or the API key, and returns a new cookie."""
        for secret in self._secrets:
            if hmac.compare_digest(presented.encode(), secret.encode()):
                cookie = new_cookie()
                await self._sessions.add(_signed(secret, cookie), LIFETIME)
                return cookie
        raise Unauthorized("That is not this server's token.", field="token")

    async def token_behind(self, cookie: str) -> str | None:
        """The secret that this cookie signed in with."""
        by_digest = {_signed(secret, cookie): secret for secret in self._secrets}
        return by_digest.get(await self._sessions.current(by_digest) or "")

    async def sign_out(self, cookie: str) -> None:
        await self._sessions.remove([_signed(secret, cookie) for secret in self._secrets])
