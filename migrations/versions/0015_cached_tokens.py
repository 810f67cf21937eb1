"""A step keeps how many of its prompt's tokens came from the provider's cache."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

STEPS = """
    CREATE OR REPLACE VIEW analytics.steps AS
    SELECT s.episode_id, s.number AS step, e.environment, e.task, e.run,
           s.breakdown ->> 'ticket_id' AS ticket_id, s.reward, s.done,
           s.breakdown ->> 'feedback' AS feedback, s.action::jsonb AS action, s.completion,
           s.prompt_tokens, s.completion_tokens, s.latency_ms, s.created_at{}
    FROM steps s
    LEFT JOIN episodes e ON e.id = s.episode_id
"""


def upgrade() -> None:
    op.add_column("steps", sa.Column("cached_tokens", sa.Integer(), nullable=True))
    op.execute(STEPS.format(", s.cached_tokens"))


def downgrade() -> None:
    op.execute("DROP VIEW analytics.steps")
    op.execute(STEPS.format(""))
    op.drop_column("steps", "cached_tokens")
