"""A dataset keeps its audience and how it is imported, and a run what was pruned of it.

The intervals of `run_scores` count a repeated text once.
"""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

REDACTED = """
    SELECT id, environment, name, version, fingerprint,
           bool_or((source.value ->> 'redacted')::bool) AS in_part,
           bool_and(coalesce((source.value ->> 'redacted')::bool, false)) AS whole,
           count(*) > 1 AND count(DISTINCT source.value::text) = 1 AS was_divided
    FROM datasets, json_each(details -> 'sources') source WHERE origin = 'imported' GROUP BY id
"""
WITHHOLD = f"""
    WITH versions AS ({REDACTED})
    UPDATE datasets SET audience = 'admin' WHERE id IN (
        SELECT raw.id FROM versions raw JOIN versions later USING (environment, name)
        WHERE NOT raw.whole AND later.in_part AND later.version > raw.version
          AND later.fingerprint <> raw.fingerprint)
"""
RECALL = f"""
    UPDATE datasets d SET recipe = json_build_object(
        'redact', coalesce(in_part, false), 'keep', coalesce(details -> 'kept', '[]'),
        'method', CASE
            WHEN NOT EXISTS (
                SELECT FROM tickets WHERE dataset_id = d.id AND split <> CASE text_key % 10
                    WHEN 8 THEN 'validation' WHEN 9 THEN 'test' ELSE 'train' END) THEN 'hash'
            WHEN was_divided THEN 'date' END)
    FROM ({REDACTED}) versions WHERE versions.id = d.id
"""

TASK = "run, environment, task, dataset, dataset_version, split, profile, reward_version"
RUN_SCORES = f"""
    CREATE OR REPLACE VIEW analytics.run_scores AS
    SELECT {TASK}, finished, clusters, score,
           CASE WHEN clusters > 1 AND texts > 1 THEN greatest(score - widest, 0) END AS low,
           CASE WHEN clusters > 1 AND texts > 1 THEN least(score + widest, 1) END AS high, pass_rate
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
    ) tasks, LATERAL (
        SELECT greatest(margin, analytics.clustered_margin(
                   array_agg(p.score),
                   array_agg(coalesce(t.answer ->> 'problem', {{text}})))) AS widest,
               count(DISTINCT coalesce({{text}}, t.id)) AS texts
        FROM analytics.run_tickets p
        JOIN tickets t ON t.dataset_id = tasks.dataset_id AND t.id = p.ticket_id
        WHERE p.run = tasks.run AND p.task = tasks.task AND p.environment = tasks.environment
          AND (p.dataset, p.dataset_version, p.split, p.profile, p.reward_version) = (
              tasks.dataset, tasks.dataset_version, tasks.split, tasks.profile,
              tasks.reward_version)
    ) margins
"""


def upgrade() -> None:
    op.add_column(
        "datasets", sa.Column("audience", sa.Text(), server_default="private", nullable=False)
    )
    op.add_column("datasets", sa.Column("recipe", sa.JSON(), nullable=True))
    op.add_column("runs", sa.Column("pruned", sa.Integer(), server_default="0", nullable=False))
    op.execute(WITHHOLD)
    op.execute(RECALL)
    op.execute(RUN_SCORES.format(text="t.text_key::text"))


def downgrade() -> None:
    op.execute(RUN_SCORES.format(text="NULL"))
    op.drop_column("runs", "pruned")
    op.drop_column("datasets", "recipe")
    op.drop_column("datasets", "audience")
