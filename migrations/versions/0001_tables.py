"""The tables."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "datasets",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("labels", postgresql.JSON(), nullable=False),
        sa.Column("sizes", postgresql.JSON(), nullable=False),
        sa.Column("answers", postgresql.JSON(), nullable=False),
        sa.Column("policy", sa.Text(), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("datasets_pkey")),
        sa.UniqueConstraint(
            "environment", "name", "version", name=op.f("datasets_environment_name_version_key")
        ),
    )
    op.create_table(
        "episode_tickets",
        sa.Column("episode_id", sa.Uuid(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("ticket_id", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), server_default="open", nullable=False),
        sa.Column("labels", postgresql.JSONB(), server_default="{}", nullable=False),
        sa.Column("response", sa.Text(), nullable=True),
        sa.Column("notes", postgresql.JSON(), server_default="[]", nullable=False),
        sa.Column("escalated", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("score", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("episode_id", "position", name=op.f("episode_tickets_pkey")),
    )
    op.create_table(
        "runs",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=True),
        sa.Column("plan", postgresql.JSON(), nullable=True),
        sa.Column("status", sa.Text(), server_default="open", nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("name", name=op.f("runs_pkey")),
    )
    op.create_table(
        "secrets",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("secrets_pkey")),
    )
    op.create_table(
        "steps",
        sa.Column("episode_id", sa.Uuid(), nullable=False),
        sa.Column("reward", sa.Double(), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("done", sa.Boolean(), nullable=False),
        sa.Column("action", postgresql.JSON(), nullable=False),
        sa.Column("breakdown", postgresql.JSON(), nullable=False),
        sa.Column("completion", sa.Text(), nullable=True),
        sa.Column("prompt_tokens", sa.Integer(), nullable=True),
        sa.Column("completion_tokens", sa.Integer(), nullable=True),
        sa.Column("latency_ms", sa.Double(), nullable=True),
        sa.Column("request_key", sa.Text(), nullable=True),
        sa.Column("request_digest", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("episode_id", "number", name=op.f("steps_pkey")),
    )
    op.create_table(
        "tickets",
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("split", sa.Text(), nullable=False),
        sa.Column("tier", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("context", postgresql.JSON(), nullable=False),
        sa.Column("labels", postgresql.JSONB(), nullable=False),
        sa.Column("answer", postgresql.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("dataset_id", "id", name=op.f("tickets_pkey")),
        sa.UniqueConstraint(
            "dataset_id",
            "split",
            "tier",
            "position",
            name=op.f("tickets_dataset_id_split_tier_position_key"),
        ),
    )
    op.create_table(
        "episodes",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("ordinal", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("seed", sa.BigInteger(), nullable=False),
        sa.Column("score", sa.Double(), server_default="0", nullable=False),
        sa.Column("total_reward", sa.Double(), server_default="0", nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.Column(
            "updated_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("reward_version", sa.Integer(), nullable=False),
        sa.Column("step_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("episode_length", sa.Integer(), nullable=True),
        sa.Column("done", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("prompt", sa.Boolean(), nullable=False),
        sa.Column("session_closed", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("split", sa.Text(), nullable=False),
        sa.Column("profile", sa.Text(), nullable=False),
        sa.Column("run", sa.Text(), nullable=True),
        sa.Column("session", sa.Text(), nullable=True),
        sa.Column("alias", sa.Text(), nullable=True),
        sa.Column("request_key", sa.Text(), nullable=True),
        sa.Column("request_digest", sa.Text(), nullable=True),
        sa.Column("forked_from", sa.Uuid(), nullable=True),
        sa.Column("forked_at_step", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["datasets.id"], name=op.f("episodes_dataset_id_fkey")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("episodes_pkey")),
    )
    op.create_index(
        "episodes_by_alias",
        "episodes",
        ["alias", "environment", "ordinal"],
        unique=False,
        postgresql_where=sa.text("alias NOTNULL"),
    )
    op.create_index(
        "episodes_by_request",
        "episodes",
        ["request_key"],
        unique=True,
        postgresql_where=sa.text("request_key NOTNULL"),
    )
    op.create_index(
        "episodes_by_run",
        "episodes",
        ["run", "id"],
        unique=False,
        postgresql_where=sa.text("run NOTNULL"),
    )
    op.create_index(
        "episodes_by_session",
        "episodes",
        ["session", "environment", "ordinal"],
        unique=False,
        postgresql_where=sa.text("session NOTNULL"),
    )
    op.create_table(
        "regrades",
        sa.Column("episode_id", sa.Uuid(), nullable=False),
        sa.Column("profile", sa.Text(), nullable=False),
        sa.Column("reward_version", sa.Integer(), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("rewards", sa.ARRAY(sa.Double()), nullable=False),
        sa.Column("done", sa.Boolean(), nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.ForeignKeyConstraint(
            ["episode_id"],
            ["episodes.id"],
            name=op.f("regrades_episode_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "episode_id", "profile", "reward_version", name=op.f("regrades_pkey")
        ),
    )
    # Room in each page for the row versions that steps write.
    op.execute("ALTER TABLE episodes SET (fillfactor = 85)")
    op.execute("ALTER TABLE episode_tickets SET (fillfactor = 70)")


def downgrade() -> None:
    op.drop_table("regrades")
    op.drop_index(
        "episodes_by_session", table_name="episodes", postgresql_where=sa.text("session NOTNULL")
    )
    op.drop_index("episodes_by_run", table_name="episodes", postgresql_where=sa.text("run NOTNULL"))
    op.drop_index(
        "episodes_by_request",
        table_name="episodes",
        postgresql_where=sa.text("request_key NOTNULL"),
    )
    op.drop_index(
        "episodes_by_alias", table_name="episodes", postgresql_where=sa.text("alias NOTNULL")
    )
    op.drop_table("episodes")
    op.drop_table("tickets")
    op.drop_table("steps")
    op.drop_table("secrets")
    op.drop_table("runs")
    op.drop_table("episode_tickets")
    op.drop_table("datasets")
