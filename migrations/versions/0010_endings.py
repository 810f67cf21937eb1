"""An episode says why it ended, its caller may end it, and a check has the step that decided it."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

EPISODES = """
    SELECT e.id AS episode_id, e.environment, e.task, e.seed, d.name AS dataset,
           d.version AS dataset_version, e.split, e.profile, e.reward_version, e.run,
           r.agent, e.session, e.alias,
           CASE WHEN e.done THEN 'done'
                WHEN e.updated_at < now() - interval '30 minutes' THEN 'abandoned'
                ELSE 'active' END AS status,
           e.step_count, e.score, e.total_reward, e.forked_from, e.forked_at_step,
           e.created_at, e.updated_at, coalesce(e.options::jsonb, '{{}}') AS options, e.asked_run{}
    FROM episodes e
    LEFT JOIN datasets d ON d.id = e.dataset_id
    LEFT JOIN runs r ON r.name = e.run
"""
OF_EPISODE = """e.environment, e.task, e.run,
    substring(e.options ->> 'difficulty' FROM '^[0-9]{1,9}$')::int AS difficulty"""
TOOL_CALLS = """
    SELECT s.episode_id, s.number AS step, {},
           s.outcome -> 'trace' ->> 'tool' AS tool,
           (s.action -> 'arguments')::jsonb AS arguments,
           (s.outcome -> 'result')::jsonb AS result,
           s.outcome -> 'trace' ->> 'error' NOTNULL AS failed,
           s.outcome -> 'trace' ->> 'error' AS error, s.outcome -> 'trace' ->> 'clock' AS clock,
           ARRAY(SELECT json_array_elements_text(s.outcome -> 'trace' -> 'effects')) AS effects
    FROM steps s JOIN episodes e ON e.id = s.episode_id
    WHERE s.outcome -> 'trace' NOTNULL{}
"""
CHECKS = """
    SELECT s.episode_id, {} AS step, {}, c.ticket_id, c.kind, c.name, c.passed, c.detail
    FROM steps s JOIN episodes e ON e.id = s.episode_id,
         json_to_recordset(s.outcome -> 'trace' -> 'checks')
             AS c(ticket_id text, kind text, name text, passed bool, detail text, step int)
"""


def _define(**views: str) -> None:
    for name, query in views.items():
        op.execute(f"CREATE OR REPLACE VIEW analytics.{name} AS {query}")


def upgrade() -> None:
    op.add_column("episodes", sa.Column("end_reason", sa.Text(), nullable=True))
    op.alter_column("steps", "action", nullable=True)
    _define(
        episodes=EPISODES.format(", e.end_reason"),
        tool_calls=TOOL_CALLS.format(OF_EPISODE, " AND s.action NOTNULL"),
        checks=CHECKS.format("coalesce(c.step, s.number)", OF_EPISODE),
    )


def downgrade() -> None:
    op.execute("DROP VIEW analytics.episodes")
    _define(
        episodes=EPISODES.format(""),
        tool_calls=TOOL_CALLS.format(OF_EPISODE, ""),
        checks=CHECKS.format("s.number", OF_EPISODE),
    )
    op.alter_column("steps", "action", nullable=False)
    op.drop_column("episodes", "end_reason")
