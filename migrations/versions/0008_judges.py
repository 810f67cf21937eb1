"""A judge's verdicts, and intervals that count the tickets of one problem as one cluster."""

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
CLUSTERED_MARGIN = """
CREATE FUNCTION analytics.clustered_margin(scores float8[], clusters text[]) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT analytics.margin(stddev_samp(excess) / avg(size), count(*))
    FROM (SELECT count(*)::float8 AS size,
                 sum(score) - count(*) * sum(sum(score)) OVER () / sum(count(*)) OVER () AS excess
          FROM unnest(scores, clusters) AS given(score, cluster)
          WHERE cluster NOTNULL AND score NOTNULL GROUP BY cluster) each_cluster)
"""
TASK = "run, environment, task, dataset, dataset_version, split, profile, reward_version"
BY_PROBLEM = """(
    SELECT analytics.clustered_margin(array_agg(p.score), array_agg(t.answer ->> 'problem'))
    FROM analytics.run_tickets p
    JOIN tickets t ON t.dataset_id = tasks.dataset_id AND t.id = p.ticket_id
    WHERE p.run = tasks.run AND p.task = tasks.task AND p.environment = tasks.environment
      AND (p.dataset, p.dataset_version, p.split, p.profile, p.reward_version) = (
          tasks.dataset, tasks.dataset_version, tasks.split, tasks.profile, tasks.reward_version)
)"""
RUN_SCORES = f"""
    CREATE OR REPLACE VIEW analytics.run_scores AS
    SELECT {TASK}, finished, clusters, score,
           CASE WHEN clusters > 1 THEN greatest(score - widest, 0) END AS low,
           CASE WHEN clusters > 1 THEN least(score + widest, 1) END AS high, pass_rate
    FROM (
        SELECT {TASK}, dataset_id, sum(plays)::bigint AS finished, count(*) AS clusters,
               avg(score) AS score, analytics.margin(stddev_samp(score), count(*)) AS margin,
               avg(passed) AS pass_rate
        FROM (
            SELECT {TASK}, dataset_id, count(*) AS plays, avg(score) AS score,
                   avg((score >= 0.999)::int::float8) AS passed
            FROM (SELECT e.*, d.name AS dataset, d.version AS dataset_version
                  FROM episodes e JOIN datasets d ON d.id = e.dataset_id
                  WHERE e.run NOTNULL AND e.done AND e.forked_from ISNULL) e
            GROUP BY {TASK}, dataset_id, ARRAY(SELECT ticket_id FROM episode_tickets
                                               WHERE episode_id = e.id ORDER BY position)
        ) clusters
        GROUP BY {TASK}, dataset_id
    ) tasks, LATERAL (SELECT {{widest}} AS widest OFFSET 0) margins
"""


def upgrade() -> None:
    op.execute(CLUSTERED_MARGIN)
    op.execute(RUN_SCORES.format(widest=f"greatest(margin, {BY_PROBLEM})"))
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
    op.execute(RUN_SCORES.format(widest="margin"))
    op.execute("DROP FUNCTION analytics.clustered_margin")
