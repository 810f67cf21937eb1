"""A step keeps its outcome and what it showed, and an evaluation keeps others' episodes out.

Every new column may be null, so no table is rewritten, and a server of the last release can go on
writing while this one starts.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0005"
down_revision = "0004"

COLUMNS: dict[str, dict[str, sa.types.TypeEngine[Any]]] = {
    "episodes": {
        "wording_id": sa.Integer(),
        "shown": postgresql.JSON(),
        "options": postgresql.JSON(),
        "asked_run": sa.Text(),
    },
    "steps": {"outcome": postgresql.JSON(), "shown": postgresql.JSON()},
    "tickets": {"scene": sa.Text()},
    "runs": {"players": sa.ARRAY(sa.Text())},
}

# A play that is in the run's own score teaches it nothing for free. Any other may have.
EXPOSURE = """
CREATE VIEW analytics.run_exposure AS
SELECT run, count(*) AS test_tickets, count(*) FILTER (WHERE plays > 0) AS played_before,
       sum(plays)::bigint AS earlier_plays
FROM (
    SELECT own.run, count(other.id) AS plays
    FROM (SELECT e.run, d.environment, d.name, et.ticket_id, max(e.ordinal) AS ordinal
          FROM episodes e JOIN datasets d ON d.id = e.dataset_id
          JOIN episode_tickets et ON et.episode_id = e.id
          WHERE e.run NOTNULL AND e.split = 'test' AND e.done AND e.forked_from ISNULL
          GROUP BY 1, 2, 3, 4) own
    LEFT JOIN (SELECT e.id, e.ordinal, d.environment, d.name, et.ticket_id,
                      CASE WHEN e.done AND e.forked_from ISNULL THEN e.run END AS scored_in
               FROM episodes e JOIN datasets d ON d.id = e.dataset_id
               JOIN episode_tickets et ON et.episode_id = e.id
               WHERE e.split = 'test' AND e.step_count > 0) other
           ON (other.environment, other.name, other.ticket_id)
              = (own.environment, own.name, own.ticket_id)
          AND other.ordinal < own.ordinal AND other.scored_in IS DISTINCT FROM own.run
    GROUP BY own.run, own.environment, own.name, own.ticket_id
) tickets
GROUP BY run
"""

EPISODES = """
CREATE OR REPLACE VIEW analytics.episodes AS
SELECT e.id AS episode_id, e.environment, e.task, e.seed, d.name AS dataset,
       d.version AS dataset_version, e.split, e.profile, e.reward_version, e.run,
       r.agent, e.session, e.alias,
       CASE WHEN e.done THEN 'done'
            WHEN e.updated_at < now() - interval '30 minutes' THEN 'abandoned'
            ELSE 'active' END AS status,
       e.step_count, e.score, e.total_reward, e.forked_from, e.forked_at_step,
       e.created_at, e.updated_at{}
FROM episodes e
LEFT JOIN datasets d ON d.id = e.dataset_id
LEFT JOIN runs r ON r.name = e.run
"""


def upgrade() -> None:
    op.create_table(
        "wordings",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("content", postgresql.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["dataset_id"],
            ["datasets.id"],
            name=op.f("wordings_dataset_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("wordings_pkey")),
        sa.UniqueConstraint("dataset_id", "digest", name=op.f("wordings_dataset_id_digest_key")),
    )
    # In the order in which a step takes its locks.
    for table, columns in COLUMNS.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind, nullable=True))
    op.create_index(
        "episodes_of_test", "episodes", ["dataset_id"], postgresql_where=sa.text("split = 'test'")
    )
    op.execute("""
        UPDATE runs SET players = ARRAY['']
        WHERE plan::jsonb ?& ARRAY['environment', 'dataset', 'split', 'profile']
    """)
    op.execute(EPISODES.format(", coalesce(e.options::jsonb, '{}') AS options, e.asked_run"))
    op.execute(EXPOSURE)


def downgrade() -> None:
    op.execute("DROP VIEW analytics.run_exposure, analytics.episodes")
    op.execute(EPISODES.format(""))
    op.drop_index("episodes_of_test", table_name="episodes")
    for table, columns in COLUMNS.items():
        for name in columns:
            op.drop_column(table, name)
    op.drop_table("wordings")
