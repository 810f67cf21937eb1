"""Stores the outcomes, observations and prompts that release 1.0 did not, and then requires them.

Each batch of episodes is committed by itself, and only what is still missing is looked for, so a
migration that was interrupted goes on where it stopped.
"""

from hashlib import blake2b
from pathlib import Path
from typing import Any
from uuid import UUID

import msgspec
import sqlalchemy as sa
from alembic import op, util

revision = "0011"
down_revision = "0010"

Json = dict[str, Any]

RELEASE_1: Any = util.load_python_file(Path(__file__).parents[1], "release_1.py")
REQUIRED = {"episodes": ("wording_id", "shown"), "steps": ("outcome", "shown")}
EPISODES_IN_A_BATCH = 200

INCOMPLETE = sa.text("""
SELECT row_to_json(whole)::text FROM (
    SELECT e.id, e.environment, e.task, e.profile, e.split, e.dataset_id, e.wording_id,
           d.origin, d.labels, d.policy,
           ARRAY(SELECT json_build_object('id', t.id, 'title', t.title, 'body', t.body,
                     'context', t.context, 'labels', t.labels, 'answer', t.answer, 'tier', t.tier,
                     'score', et.score)
                 FROM episode_tickets et
                 JOIN tickets t ON t.dataset_id = e.dataset_id AND t.id = et.ticket_id
                 WHERE et.episode_id = e.id ORDER BY et.position) AS items,
           ARRAY(SELECT s FROM steps s WHERE s.episode_id = e.id ORDER BY s.number) AS steps
    FROM (SELECT * FROM episodes
          WHERE id > :after AND (wording_id ISNULL OR EXISTS (
              SELECT FROM steps WHERE episode_id = episodes.id AND outcome ISNULL OFFSET 0))
          ORDER BY id LIMIT :count) e
    JOIN datasets d ON d.id = e.dataset_id) whole
ORDER BY id
""")
ADD_WORDING = sa.text("""
INSERT INTO wordings (dataset_id, digest, content)
VALUES (:dataset_id, :digest, CAST(CAST(:content AS text) AS json))
ON CONFLICT (dataset_id, digest) DO UPDATE SET digest = excluded.digest RETURNING id
""")
FILL_EPISODES = sa.text("""
UPDATE episodes e SET wording_id = new.wording_id, shown = new.shown
FROM json_to_recordset(CAST(CAST(:rows AS text) AS json))
     AS new(id uuid, wording_id int, shown json)
WHERE e.id = new.id
""")
FILL_STEPS = sa.text("""
UPDATE steps s SET outcome = new.outcome, shown = new.shown, request_digest = new.request_digest
FROM json_to_recordset(CAST(CAST(:rows AS text) AS json))
     AS new(episode_id uuid, number int, outcome json, shown json, request_digest text)
WHERE (s.episode_id, s.number) = (new.episode_id, new.number)
""")
MESSAGES = """
CREATE OR REPLACE VIEW analytics.messages AS
SELECT s.episode_id, s.number AS step, e.environment, e.task, e.run,
       s.completion AS content, (s.reply -> 'message' -> 'tool_calls')::jsonb AS tool_calls,
       s.reply -> 'message' ->> 'reasoning' AS reasoning,
       s.reply ->> 'finish_reason' AS finish_reason,
       coalesce(s.reading, s.outcome ->> 'reading') AS reading
FROM steps s JOIN episodes e ON e.id = s.episode_id
WHERE s.completion NOTNULL OR s.reply NOTNULL
"""


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _difference(old: Any, new: Any, items: list[Json]) -> Any:
    """`[value]` replaces, an object holds the entries that changed, and a string names a text."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict) and list(old) == list(new):
        changed = [key for key in new if _json(old[key]) != _json(new[key])]
        return {str(key): _difference(old[key], new[key], items) for key in changed}
    return next((f"{at}/body" for at, item in enumerate(items) if new == item["body"]), [new])


class Filler:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        self._wordings: dict[tuple[int, str, str], tuple[int, Json]] = {}

    def fill(self, batch: list[Json]) -> None:
        episodes, steps = [], []
        for stored in batch:
            episode = _at_its_start(stored)
            if stored["wording_id"] is None:
                wording_id, opening = self._wording(stored, episode)
                shown = _difference(opening, episode.observe(), episode.items)
                episodes.append({"id": stored["id"], "wording_id": wording_id, "shown": shown})
            steps += _filled_steps(stored, episode)
        self._connection.execute(FILL_EPISODES, {"rows": _json(episodes)})
        self._connection.execute(FILL_STEPS, {"rows": _json(steps)})

    def _wording(self, stored: Json, episode: Any) -> tuple[int, Json]:
        key = (stored["dataset_id"], stored["task"], stored["profile"])
        if key not in self._wordings:
            opening, system = episode.observe(), f"{episode.description} Answer in JSON."
            wording = {"version": 1, "system": system, "prompt": episode.prompt}
            content = _json(wording | {"cue": "\n\nJSON:", "opening": opening})
            digest = blake2b(content.encode(), digest_size=16).hexdigest()
            row = {"dataset_id": stored["dataset_id"], "digest": digest, "content": content}
            self._wordings[key] = self._connection.scalar(ADD_WORDING, row), opening
        return self._wordings[key]


def _at_its_start(stored: Json) -> Any:
    is_open = (stored["profile"], stored["origin"]) == ("published", "builtin")
    return RELEASE_1.ENVIRONMENTS[stored["environment"]](
        task=stored["task"],
        profile=stored["profile"],
        truth_is_public=is_open and stored["split"] != "test",
        labels={name: labels["values"] for name, labels in stored["labels"].items()},
        policy=stored["policy"],
        items=stored["items"],
        final_scores=[item["score"] for item in stored["items"]],
        tickets=[{} for _ in stored["items"]],
    )


def _filled_steps(stored: Json, episode: Any) -> list[Json]:
    """Two releases could share a database, so either may have stored any step of an episode."""
    rows = []
    seen = episode.observe() if stored["wording_id"] is None else None
    for step in stored["steps"]:
        action, grade = step["action"], _with_floats(step["breakdown"])
        if step["outcome"] is not None:
            episode.apply(action, grade, step["outcome"], step["done"])
            seen = None
            continue
        score, tickets = episode.outcome(action, grade)
        outcome: Json = {"score": score, "tickets": tickets}
        episode.apply(action, grade, outcome, step["done"])
        before, seen = seen, episode.observe()
        digest, completion = step["request_digest"], step["completion"]
        if completion is not None and not action:
            # For SQL alone. In the column of that name it would change a retry's reply.
            outcome["reading"] = "unparsed"
        if completion is not None and digest:
            # It held the action that was found in the completion, too.
            digest = blake2b(_json([{}, completion]).encode(), digest_size=12).hexdigest()
        shown = _difference(before, seen, episode.items)
        key = {"episode_id": stored["id"], "number": step["number"]}
        rows.append(key | {"outcome": outcome, "shown": shown, "request_digest": digest})
    return rows


def _with_floats(grade: Json) -> Json:
    amounts = {
        part: {name: float(amount) for name, amount in grade[part].items()}
        for part in ("components", "penalties")
    }
    return grade | amounts | {"reward": float(grade["reward"])}


def upgrade() -> None:
    connection = op.get_bind()
    filler, after = Filler(connection), UUID(int=0)
    op.execute(MESSAGES)
    # The lock by which servers take turns would go with the first commit.
    op.execute("SELECT pg_advisory_lock(hashtext('migrate'))")
    while True:
        found = connection.scalars(INCOMPLETE, {"after": after, "count": EPISODES_IN_A_BATCH})
        if not (batch := [msgspec.json.decode(each) for each in found]):
            break
        filler.fill(batch)
        after = UUID(batch[-1]["id"])
        op.execute("COMMIT AND CHAIN")
    op.execute("SELECT pg_advisory_xact_lock(hashtext('migrate'))")
    op.execute("SELECT pg_advisory_unlock(hashtext('migrate'))")
    _require(True)


def downgrade() -> None:
    _require(False)


def _require(is_required: bool) -> None:
    for table, columns in REQUIRED.items():
        for column in columns:
            op.alter_column(table, column, nullable=not is_required)
