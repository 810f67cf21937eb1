"""Lists episodes, and shows one with its ground truth. Both are the admin's."""

from uuid import UUID

from msgspec.structs import asdict, replace

from triage_gym_sdk.data import Item, Json
from triage_gym_sdk.episode import Check
from triage_server.inputs.errors import Invalid, NotFound
from triage_server.playing.history import History, Turn
from triage_server.repositories.reports.episodes import EpisodeSearchRepository
from triage_server.services.play.episode_loader import EpisodeLoader
from triage_server.services.reports.queries import EpisodesQuery
from triage_server.services.reports.runs import asked_fields

# They say what became of a ticket, and are no further fault.
_SUMMING_UP = ("ticket", "twist", "twin")


class EpisodeReports:
    def __init__(self, episodes: EpisodeSearchRepository, loader: EpisodeLoader) -> None:
        self._episodes = episodes
        self._loader = loader

    async def listing(self, query: EpisodesQuery, reach: int | None = None) -> Json:
        """Newest first. A search of tickets or steps reads at most `reach` episodes for a page."""
        if (query.field is None) != (query.truth is None) or (query.answer and not query.field):
            raise Invalid("field and truth go together, and answer needs both.", field="field")
        if query.unpaid and query.part is None:
            raise Invalid("unpaid needs part, the name of a reward's component.", field="part")
        if query.cursor is not None:
            query = replace(query, before_id=min(query.cursor, query.before_id or query.cursor))
        ids, stopped_at = await self._episodes.newest(query, query.limit + 1, reach)
        page = ids[: query.limit]
        return {
            "episodes": await self._episodes.described(page, query),
            "next_cursor": page[-1] if len(ids) > len(page) else stopped_at,
        }

    async def show(self, episode_id: str) -> Json:
        history = await self._loader.history(await self._loader.stored(episode_id))
        described = await self._episodes.described([UUID(episode_id)], EpisodesQuery())
        if not described:
            raise NotFound("The episode has just been deleted.", field="episode_id")
        own = described[0].keys() - {"ticket_id", "title", "excerpt", "asked_for"}
        checks = _checks(history)
        steps = [_step(history, turn, checks) for turn in history.turns_and_ending]
        ending = steps.pop() if history.moments[-1].progress.was_ended else None
        return {key: value for key, value in described[0].items() if key in own} | {
            "tickets": _tickets(history, checks),
            "other_checks": [asdict(check) for check in checks if check.ticket_id is None],
            "steps": steps,
            "ending": ending,
            "success": history.moments[-1].progress.success,
            "last_observation": history.moments[-1].observation,
        }


def _checks(history: History) -> list[Check]:
    """Each with the step that decided it."""
    return [
        replace(check, step=turn.step.number) if check.step is None else check
        for turn in history.turns_and_ending
        if turn.outcome.trace
        for check in turn.outcome.trace.checks
        if check.kind not in _SUMMING_UP
    ]


def _tickets(history: History, checks: list[Check]) -> list[Json]:
    """Each ticket, with what the agent made of it beside the truth."""
    state = history.moments[-1].progress
    asked = asked_fields(history.stored.environment, state.setup.task)
    last_actions = {turn.step.breakdown.ticket_id: turn.step.action for turn in history.turns}
    tickets = []
    for item, handled in zip(state.items, state.tickets, strict=True):
        # A task either asks for labels by name, or has actions that build a ticket up bit by bit.
        asks_by_name = not state.setup.dataset.fields.isdisjoint(asked)
        if asks_by_name:
            given = last_actions.get(item.id) or {}
            others = {name: value for name, value in given.items() if name not in item.labels}
        else:
            others = {name: getattr(handled, name) for name in ("response", "notes", "escalated")}
        labels = [
            {
                "field": field,
                "answer": handled.labels.get(field),
                "truth": item.labels[field],
                "asked": field in asked or not asks_by_name,
            }
            for field in state.setup.dataset.labels
            if field in item.labels
        ]
        tickets.append(
            {"ticket_id": item.id, "title": item.title, "body": item.body}
            | {"status": handled.status, "score": handled.score, "labels": labels}
            | {"other_answers": others, "reference": item.answer}
            | {"checks": [asdict(check) for check in checks if check.ticket_id == item.id]}
            | {"steps": _steps_about(history, item, checks)}
        )
    return tickets


def _steps_about(history: History, item: Item, checks: list[Check]) -> list[int]:
    """The calls that name the ticket or what it is about, or that decided one of its checks."""
    names = [item.id.partition("/")[0], *item.answer.get("about", ())]
    decided = {check.step for check in checks if check.ticket_id == item.id}
    return [
        turn.step.number
        for turn in history.turns
        if turn.step.number in decided
        or (
            isinstance(given := (turn.step.action or {}).get("arguments"), dict)
            and any(value in names for value in given.values())
        )
    ]


def _step(history: History, turn: Turn, checks: list[Check]) -> Json:
    step, trace = turn.step, turn.outcome.trace
    decided = tuple([check for check in checks if check.step == step.number])
    # A conversation has its system prompt once.
    is_a_further_turn = history.wording.conversational and step.number > 1
    return {
        "step": step.number,
        "inherited": turn.is_inherited,
        "observation": turn.observation,
        "messages": history.messages(turn)[-1 if is_a_further_turn else 0 :],
        "action": step.action,
        "completion": step.completion,
        "reasoning": (step.reply and step.reply.message and step.reply.message.reasoning) or None,
        "finish_reason": step.reply and step.reply.finish_reason,
        "reading": step.reading,
        "result": turn.outcome.result,
        "trace": trace and replace(trace, checks=decided),
        **asdict(step.breakdown),
        "prompt_tokens": step.prompt_tokens,
        "completion_tokens": step.completion_tokens,
        "latency_ms": step.latency_ms,
    }
