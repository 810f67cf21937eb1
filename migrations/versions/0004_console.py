"""The console's sign-ins, and views of the figures that it shows."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

# Student's t at 97.5%: exact up to four degrees of freedom, then the Cornish-Fisher expansion.
MARGIN = """
CREATE FUNCTION analytics.margin(deviation float8, n bigint) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN n > 1 THEN deviation / sqrt(n) * coalesce(
    (ARRAY[12.706, 4.303, 3.182, 2.776])[least(n - 1, 5)],
    1.959963984540 + 2.372271230299 / (n - 1) + 2.822498615740 / (n - 1) ^ 2
        + 2.555849679508 / (n - 1) ^ 3 + 1.589534053394 / (n - 1) ^ 4) END
"""
TASK = "run, environment, task, dataset, dataset_version, split, profile, reward_version"
FINISHED = """(
    SELECT e.*, d.name AS dataset, d.version AS dataset_version
    FROM episodes e JOIN datasets d ON d.id = e.dataset_id
    WHERE e.run NOTNULL AND e.done AND e.forked_from ISNULL
) e"""

RUNS = """
    WITH RECURSIVE named(run) AS (
        SELECT min(run) FROM episodes WHERE run NOTNULL
        UNION ALL
        SELECT (SELECT min(run) FROM episodes WHERE run > named.run) FROM named WHERE run NOTNULL
    )
    SELECT n.run, r.agent, coalesce(r.status, 'open') AS status, r.error,
           coalesce(r.created_at, totals.started_at) AS created_at,
           totals.episodes, totals.finished, totals.mean_score, totals.forks
    FROM (SELECT run FROM named WHERE run NOTNULL UNION SELECT name FROM runs) n
    LEFT JOIN runs r ON r.name = n.run,
    LATERAL (
        SELECT count(*) - count(forked_from) AS episodes, count(forked_from) AS forks,
               count(*) FILTER (WHERE done AND forked_from ISNULL) AS finished,
               avg(score) FILTER (WHERE done AND forked_from ISNULL) AS mean_score,
               min(created_at) AS started_at
        FROM episodes WHERE run = n.run
    ) totals
"""
RUNS_BEFORE = """
    SELECT r.name AS run, r.agent, r.status, r.error, r.created_at,
           totals.episodes, totals.finished, totals.mean_score
    FROM runs r,
    LATERAL (
        SELECT count(*) AS episodes, count(*) FILTER (WHERE done) AS finished,
               avg(score) FILTER (WHERE done) AS mean_score
        FROM episodes WHERE run = r.name
    ) totals
"""
VIEWS = {
    "run_scores": f"""
        SELECT {TASK}, finished, clusters, score,
               CASE WHEN clusters > 1 THEN greatest(score - margin, 0) END AS low,
               CASE WHEN clusters > 1 THEN least(score + margin, 1) END AS high, pass_rate
        FROM (
            SELECT {TASK}, sum(plays)::bigint AS finished, count(*) AS clusters,
                   avg(score) AS score, analytics.margin(stddev_samp(score), count(*)) AS margin,
                   avg(passed) AS pass_rate
            FROM (
                SELECT {TASK}, count(*) AS plays, avg(score) AS score,
                       avg((score >= 0.999)::int::float8) AS passed
                FROM {FINISHED}
                GROUP BY {TASK}, ARRAY(SELECT ticket_id FROM episode_tickets
                                       WHERE episode_id = e.id ORDER BY position)
            ) clusters
            GROUP BY {TASK}
        ) tasks
    """,
    "run_curve": f"""
        SELECT {TASK}, row_number() OVER (PARTITION BY {TASK} ORDER BY id) AS number,
               id AS episode_id, score
        FROM {FINISHED}
    """,
    "run_confusions": f"""
        SELECT {TASK}, truth.key AS field, truth.value AS truth,
               et.labels ->> truth.key AS answer, count(*) AS tickets
        FROM {FINISHED}
        JOIN episode_tickets et ON et.episode_id = e.id,
        jsonb_each_text((SELECT labels FROM tickets
                         WHERE dataset_id = e.dataset_id AND id = et.ticket_id)) truth
        GROUP BY {TASK}, truth.key, truth.value, et.labels ->> truth.key
    """,
    "run_credit": f"""
        SELECT {TASK}, kind, name, sum(amount) AS total, count(*) AS steps,
               count(*) FILTER (WHERE amount <= 0) AS unpaid_steps
        FROM {FINISHED},
        LATERAL (SELECT kind, name, amount FROM analytics.step_rewards WHERE episode_id = e.id) part
        GROUP BY {TASK}, kind, name
    """,
    "run_tickets": f"""
        SELECT {TASK}, et.ticket_id, count(*) AS plays, avg(et.score) AS score
        FROM {FINISHED},
        LATERAL (
            SELECT ticket_id,
                   CASE WHEN count(*) OVER () = 1 THEN e.score ELSE coalesce(score, 0) END AS score
            FROM episode_tickets WHERE episode_id = e.id
        ) et
        GROUP BY {TASK}, et.ticket_id
    """,
}


def upgrade() -> None:
    op.create_table(
        "console_sessions",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("console_sessions_pkey")),
    )
    op.execute(MARGIN)
    op.execute(f"CREATE OR REPLACE VIEW analytics.runs AS {RUNS}")
    for name, query in VIEWS.items():
        op.execute(f"CREATE VIEW analytics.{name} AS {query}")


def downgrade() -> None:
    for name in ("runs", *VIEWS):
        op.execute(f"DROP VIEW analytics.{name}")
    op.execute(f"CREATE VIEW analytics.runs AS {RUNS_BEFORE}")
    op.execute("DROP FUNCTION analytics.margin")
    op.drop_table("console_sessions")
