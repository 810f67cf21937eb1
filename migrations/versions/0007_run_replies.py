"""How a run's replies were read, what its model's API refused, and what it was sent, as a view."""

from alembic import op

revision = "0007"
down_revision = "0006"

RUN_REPLIES = """
    SELECT r.run, r.mean_score, m.cut_off, m.unparsed, m.repaired,
           m.refused + (SELECT count(*) FROM json_each(kept.refusals)) AS refused,
           kept.refusals::jsonb AS refused_episodes, (kept.plan -> 'sent')::jsonb AS sent
    FROM analytics.runs r
    LEFT JOIN (SELECT name, plan,
                      CASE WHEN json_typeof(refused) = 'object' THEN refused END AS refusals
               FROM runs) kept ON kept.name = r.run,
    LATERAL (
        SELECT count(*) FILTER (WHERE reading = 'cut_off') AS cut_off,
               count(*) FILTER (WHERE reading = 'unparsed') AS unparsed,
               count(*) FILTER (WHERE reading = 'repaired') AS repaired,
               count(*) FILTER (WHERE reading = 'refused') AS refused
        FROM analytics.messages m JOIN episodes e ON e.id = m.episode_id
        WHERE m.run = r.run AND e.forked_from ISNULL
    ) m
"""


def upgrade() -> None:
    op.execute(f"CREATE VIEW analytics.run_replies AS {RUN_REPLIES}")


def downgrade() -> None:
    op.execute("DROP VIEW analytics.run_replies")
