"""Exports to train on: an example a turn, a conversation an episode, or preference pairs.

The steps that a fork inherited are its parent's, so they make no example and no pair.
"""

from collections.abc import AsyncIterator, Iterator

from msgspec import Struct

from triage_gym_sdk import Json, tidy
from triage_server.playing.commands import digest
from triage_server.playing.history import History
from triage_server.playing.moment import Answered
from triage_server.playing.transcript import answers_to, as_sent, transcript, turns_of
from triage_server.playing.wording import chat_messages

# One set of tickets may be played by endless paths. Past this many prompts, pairs are let go.
_MOST_OPEN_PROMPTS = 2_000
# Shares of a rounded score may differ in their last place.
_LEAST_LEAD = 1e-5


class _Example(Struct, frozen=True):
    prompt: list[Json]
    reply: Json
    steps: list[Answered]
    key: str
    """The same for the same prompt."""

    @property
    def reward(self) -> float:
        return tidy(sum(step.grade.reward for step in self.steps))


def _has_tools(history: History, *, by_default: bool) -> bool:
    """Whether the model had tools. `by_default` is for an agent that was no model."""
    steps = history.stored.steps
    if history.stored.tools or any(
        step.reply and step.reply.message and step.reply.message.tool_calls for step in steps
    ):
        return True
    return (
        by_default
        and bool(history.wording.tools)
        and all(step.completion is None for step in steps)
    )


def _examples(history: History, *, with_tools: bool) -> Iterator[_Example]:
    wording, inherited = history.wording, history.stored.forked_at_step or 0
    prompt: list[Json] = []
    for message, steps in turns_of(history, with_tools=with_tools):
        number = steps[0].number
        if not (prompt and wording.conversational):
            prompt = chat_messages(
                wording, history.moments[number - 1].observation, with_tools=with_tools
            )
            key = digest(prompt)
        reply = as_sent(message, number, encoded=False)
        if number > inherited:
            yield _Example(prompt, reply, steps, key)
        if wording.conversational:
            told = answers_to(message, steps, wording, with_tools=with_tools)
            # Call ids differ between two plays of the same moves.
            prompt, key = [*prompt, reply, *told], digest(key, [step.action for step in steps])


def _origin(history: History, *, with_tools: bool) -> Json:
    stored = history.stored
    origin = {"environment": stored.environment, "task": stored.task, "split": stored.split}
    return ({"tools": history.wording.tools} if with_tools else {}) | origin


async def chat_records(histories: AsyncIterator[History]) -> AsyncIterator[Json]:
    async for history in histories:
        with_tools = _has_tools(history, by_default=history.wording.conversational)
        for example in _examples(history, with_tools=with_tools):
            yield {
                "messages": [*example.prompt, example.reply],
                **_origin(history, with_tools=with_tools),
                "episode_id": history.stored.id,
                "step": example.steps[0].number,
                "reward": example.reward,
                "episode_score": history.stored.score,
            }


async def conversation_records(histories: AsyncIterator[History]) -> AsyncIterator[Json]:
    async for history in histories:
        stored, with_tools = history.stored, _has_tools(history, by_default=True)
        messages = transcript(history, with_tools=with_tools, encoded=False)
        # Nothing is learnt from what follows the model's last word.
        while messages and messages[-1]["role"] != "assistant":
            messages.pop()
        yield {
            "messages": messages,
            "tools": [],
            **_origin(history, with_tools=with_tools),
            "episode_id": stored.id,
            "seed": stored.seed,
            "episode_score": stored.score,
        }


class _Answer(Struct, frozen=True):
    example: _Example
    episode_id: str
    gained: float
    """The return: this step's reward and all the later ones."""
    gained_on_its_ticket: float
    """The part of that which other tickets' luck can't have moved."""

    @property
    def rank(self) -> tuple[float, float]:
        return self.gained_on_its_ticket, self.gained


class _Contest(Struct):
    """The best and the worst reply to one prompt."""

    origin: Json
    chosen: _Answer
    rejected: _Answer


def _answer(history: History, example: _Example) -> _Answer | None:
    """None if what it led to is not known yet."""
    first, end = example.steps[0], history.moments[-1].progress
    ticket = first.grade.ticket_id
    closed = {
        item.id
        for item, state in zip(end.items, end.tickets, strict=True)
        if state.status == "closed"
    }
    if not (end.done or ticket in closed):
        return None
    later = end.grades[first.number - 1 :]
    own = [grade.reward for grade in later if ticket in (None, grade.ticket_id)]
    return _Answer(
        example, history.stored.id, tidy(sum(grade.reward for grade in later)), tidy(sum(own))
    )


def _pairs(contests: dict[str, _Contest]) -> Iterator[Json]:
    for contest in contests.values():
        chosen, rejected = contest.chosen, contest.rejected
        leads = [ours - theirs for ours, theirs in zip(chosen.rank, rejected.rank, strict=True)]
        is_same = [s.action for s in chosen.example.steps] == [
            s.action for s in rejected.example.steps
        ]
        if min(leads) > _LEAST_LEAD and not is_same:
            yield {
                "prompt": chosen.example.prompt,
                "chosen": [chosen.example.reply],
                "rejected": [rejected.example.reply],
                **contest.origin,
                "chosen_reward": chosen.example.reward,
                "rejected_reward": rejected.example.reward,
                "chosen_return": chosen.gained,
                "rejected_return": rejected.gained,
                "chosen_episode_id": chosen.episode_id,
                "rejected_episode_id": rejected.episode_id,
            }


async def preference_records(histories: AsyncIterator[History]) -> AsyncIterator[Json]:
    """The episodes on the same tickets must come one after another."""
    contests: dict[str, _Contest] = {}
    current = None
    async for history in histories:
        stored, with_tools = (
            history.stored,
            _has_tools(history, by_default=history.wording.conversational),
        )
        case = (stored.dataset_id, stored.task, stored.profile, [item.id for item in stored.items])
        if case != current or len(contests) >= _MOST_OPEN_PROMPTS:
            for pair in _pairs(contests):
                yield pair
            contests, current = {}, case
        origin = _origin(history, with_tools=with_tools)
        for example in _examples(history, with_tools=with_tools):
            if answer := _answer(history, example):
                key = f"{stored.reward_version} {example.key}"
                contest = contests.setdefault(key, _Contest(origin, answer, answer))
                contest.chosen = max(contest.chosen, answer, key=lambda each: each.rank)
                contest.rejected = min(contest.rejected, answer, key=lambda each: each.rank)
    for pair in _pairs(contests):
        yield pair
