"""A judge's verdicts are cached, shown in a view, and named on a regrade."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

VERDICTS = """
    SELECT s.episode_id, s.number AS step, e.environment, e.task, e.run,
           e.options ->> 'judge' AS judge, s.breakdown ->> 'ticket_id' AS ticket_id,
           v.key AS question, v.value::bool AS verdict
    FROM steps s JOIN episodes e ON e.id = s.episode_id, json_each_text(s.outcome -> 'verdicts') v
    WHERE e.profile = 'judged'
"""
REGRADES = """
    SELECT g.episode_id, e.environment, e.task, e.run, e.profile AS original_profile,
           e.reward_version AS original_reward_version, e.score AS original_score,
           g.profile, g.reward_version, g.score, g.rewards, g.done, g.created_at{more}
    FROM regrades g
    JOIN episodes e ON e.id = g.episode_id
"""


def upgrade() -> None:
    op.create_table(
        "verdicts",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("verdict", sa.Boolean(), nullable=False),
        sa.Column(
            "created_at", sa.DateTime(timezone=True), server_default=sa.func.now(), nullable=False
        ),
        sa.PrimaryKeyConstraint("digest", name="verdicts_pkey"),
    )
    op.add_column("regrades", sa.Column("judge", sa.Text(), nullable=True))
    op.execute(f"CREATE VIEW analytics.verdicts AS {VERDICTS}")
    op.execute(f"CREATE OR REPLACE VIEW analytics.regrades AS {REGRADES.format(more=', g.judge')}")


def downgrade() -> None:
    op.execute("DROP VIEW analytics.verdicts, analytics.regrades")
    op.execute(f"CREATE VIEW analytics.regrades AS {REGRADES.format(more='')}")
    op.drop_column("regrades", "judge")
    op.drop_table("verdicts")
