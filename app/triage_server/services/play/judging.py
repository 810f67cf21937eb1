"""Gets verdicts from the server's judge. A judge that fails is never a score."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import AsyncExitStack
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

from triage_gym_sdk import Question
from triage_server.agents.agent import Refused
from triage_server.agents.model_api import Endpoint
from triage_server.inputs.errors import AgentFailure, Invalid, TooLarge, TriageError, Unavailable
from triage_server.playing.commands import digest
from triage_server.repositories.verdicts import VerdictRepository
from triage_server.runtime.settings import Settings
from triage_server.services.once import Once

if TYPE_CHECKING:
    from triage_server.agents.judge import Judge

logger = logging.getLogger(__name__)

JUDGE = "judge"
"""The key of an episode's options that names its judge."""


class Judging:
    def __init__(self, settings: Settings, stored: VerdictRepository | None) -> None:
        self._settings, self._stored = settings, stored
        self._verdicts: Once[str, bool] = Once(most=10_000)
        self._judge: Once[None, Judge] = Once()
        self._turns = asyncio.Semaphore(settings.judge_concurrency)
        self._shares: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._opened = AsyncExitStack()

    @property
    def name(self) -> str:
        """The model and its host. Raises if no judge is set."""
        url, model = self._settings.judge_url, self._settings.judge_model
        if not (url and model and urlsplit(url).hostname):
            raise Invalid(
                "The judged profile needs a judge. Set TRIAGE_JUDGE_URL, such as "
                "http://localhost:8000/v1, and TRIAGE_JUDGE_MODEL.",
                field="profile",
            )
        return f"{model} at {urlsplit(url).hostname}"

    async def verdicts(
        self, questions: Sequence[Question], judge: str, session: str | None = None
    ) -> dict[str, bool]:
        """`judge` is the one that the episode began under. A session leaves slots for others."""
        if not self._settings.judge_url or judge != self.name:
            raise Unavailable(
                f"This episode's judge is {judge}, which this server is not set to use. "
                "Nothing was stored."
            )
        share = self._turns_of(session)
        asked = (self._verdict(question, share) for question in questions)
        given = await asyncio.gather(*asked, return_exceptions=True)
        verdicts = {}
        for question, verdict in zip(questions, given, strict=True):
            if isinstance(verdict, Refused):
                raise _refusal(verdict)
            if isinstance(verdict, AgentFailure):
                # An API's own message may quote the reference answer.
                logger.warning("The judge failed: %s", _without_truth(str(verdict), question))
                raise Unavailable(
                    "The judge gave no verdict, so nothing was stored. Send the step again. "
                    "The server's log has the cause."
                )
            if isinstance(verdict, BaseException):
                raise verdict
            verdicts[question.key] = verdict
        return verdicts

    def _turns_of(self, session: str | None) -> asyncio.Semaphore:
        slots = self._settings.judge_concurrency
        if session is None:
            return asyncio.Semaphore(slots)
        return self._shares.setdefault(session, asyncio.Semaphore(max(1, slots * 3 // 4)))

    async def _verdict(self, question: Question, share: asyncio.Semaphore) -> bool:
        judge = await self._judge.get(None, self._open)
        key = digest(self.name, judge.messages_for(question))
        return await self._verdicts.get(key, partial(self._ask, judge, question, key, share))

    async def _ask(
        self, judge: "Judge", question: Question, key: str, share: asyncio.Semaphore
    ) -> bool:
        if self._stored and (known := await self._stored.known(key)) is not None:
            return known
        async with share, self._turns:
            verdict = await judge.verdict(question)
        return await self._stored.keep(key, verdict) if self._stored else verdict

    async def _open(self) -> "Judge":
        # The API's library takes a second to import, and most servers never need it.
        module = await asyncio.to_thread(import_module, "triage_server.agents.judge")
        settings = self._settings
        endpoint = Endpoint(
            settings.judge_url or "", settings.judge_model or "", settings.judge_key
        )
        judge: Judge = await self._opened.enter_async_context(module.open_judge(endpoint))
        return judge

    async def close(self) -> None:
        await self._opened.aclose()


def _refusal(refused: Refused) -> TriageError:
    """The same step would be refused again, so it is no outage."""
    if refused.end_reason == "truncated":
        return TooLarge(
            "The text is too long for the judge, so nothing was stored. Send a shorter one."
        )
    return Invalid("The judge's content filter refused the text, so nothing was stored. Reword it.")


def _without_truth(cause: str, question: Question) -> str:
    """Up to where it begins to quote the prompt."""
    quoted = ("Ticket:", "Reference:", question.reference[:20], question.claim[-20:])
    return cause[
        : min((cause.find(each) for each in quoted if each and each in cause), default=None)
    ]
