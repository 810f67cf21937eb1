"""A step may be part of a model's message, and tool calls and checks have views."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0006"
down_revision = "0005"

OF_EPISODE = """e.environment, e.task, e.run,
    substring(e.options ->> 'difficulty' FROM '^[0-9]{1,9}$')::int AS difficulty"""
VIEWS = {
    "tool_calls": f"""
        SELECT s.episode_id, s.number AS step, {OF_EPISODE},
               s.outcome -> 'trace' ->> 'tool' AS tool,
               (s.action -> 'arguments')::jsonb AS arguments,
               (s.outcome -> 'result')::jsonb AS result,
               s.outcome -> 'trace' ->> 'error' NOTNULL AS failed,
               s.outcome -> 'trace' ->> 'error' AS error, s.outcome -> 'trace' ->> 'clock' AS clock,
               ARRAY(SELECT json_array_elements_text(s.outcome -> 'trace' -> 'effects')) AS effects
        FROM steps s JOIN episodes e ON e.id = s.episode_id
        WHERE s.outcome -> 'trace' NOTNULL
    """,
    "checks": f"""
        SELECT s.episode_id, s.number AS step, {OF_EPISODE},
               c.ticket_id, c.kind, c.name, c.passed, c.detail
        FROM steps s JOIN episodes e ON e.id = s.episode_id,
             json_to_recordset(s.outcome -> 'trace' -> 'checks')
                 AS c(ticket_id text, kind text, name text, passed bool, detail text)
    """,
    "faults": f"""
        SELECT et.episode_id, {OF_EPISODE}, et.ticket_id, fault, et.score
        FROM episode_tickets et JOIN episodes e ON e.id = et.episode_id
        JOIN tickets t ON t.dataset_id = e.dataset_id AND t.id = et.ticket_id,
             json_array_elements_text(CASE WHEN json_typeof(t.answer -> 'faults') = 'array'
                                           THEN t.answer -> 'faults' END) AS fault
    """,
    "messages": """
        SELECT s.episode_id, s.number AS step, e.environment, e.task, e.run,
               s.completion AS content, (s.reply -> 'message' -> 'tool_calls')::jsonb AS tool_calls,
               s.reply -> 'message' ->> 'reasoning' AS reasoning,
               s.reply ->> 'finish_reason' AS finish_reason,
               coalesce(s.reading, CASE WHEN s.outcome ISNULL AND s.action::text = '{}'
                                        THEN 'unparsed' END) AS reading
        FROM steps s JOIN episodes e ON e.id = s.episode_id
        WHERE s.completion NOTNULL OR s.reply NOTNULL
    """,
}


def upgrade() -> None:
    op.add_column("episodes", sa.Column("tools", sa.Boolean(), nullable=True))
    op.add_column("steps", sa.Column("reply", postgresql.JSON(), nullable=True))
    op.add_column("steps", sa.Column("reading", sa.Text(), nullable=True))
    op.add_column("runs", sa.Column("refused", postgresql.JSON(), nullable=True))
    for name, query in VIEWS.items():
        op.execute(f"CREATE VIEW analytics.{name} AS {query}")


def downgrade() -> None:
    for name in VIEWS:
        op.execute(f"DROP VIEW analytics.{name}")
    op.drop_column("runs", "refused")
    op.drop_column("steps", "reading")
    op.drop_column("steps", "reply")
    op.drop_column("episodes", "tools")
