"""A run keeps its agent, and what that predicts is stored."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0016"
down_revision = "0015"

VIEW = """
    CREATE VIEW analytics.predictions AS
    SELECT p.id AS prediction_id, p.run, d.name AS dataset, d.version AS dataset_version, p.source,
           p.ticket_id, p.labels, p.confidence, p.threshold, p.reason NOTNULL AS hand_over,
           p.reason, p.created_at
    FROM predictions p JOIN datasets d ON d.id = p.dataset_id
"""


def of_a_dataset() -> sa.Column[int]:
    key = sa.ForeignKey("datasets.id", ondelete="CASCADE")
    return sa.Column("dataset_id", sa.Integer(), key, nullable=False)


def upgrade() -> None:
    op.create_table(
        "kept_agents",
        sa.Column("run", sa.Text(), primary_key=True),
        of_a_dataset(),
        sa.Column("agent", sa.JSON(), nullable=False),
        sa.Column("shown", sa.JSON(), nullable=False),
        sa.Column("promise", sa.JSON(), nullable=False),
        sa.Column("weights", sa.LargeBinary()),
        sa.Column("kept_at", sa.DateTime(timezone=True), nullable=False),
    )
    # Weights hardly compress.
    op.execute("ALTER TABLE kept_agents ALTER weights SET STORAGE EXTERNAL")
    op.create_table(
        "predictions",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        sa.Column(
            "created_at", sa.DateTime(timezone=True), server_default=sa.func.now(), nullable=False
        ),
        sa.Column("confidence", sa.Double()),
        sa.Column("threshold", sa.Double()),
        of_a_dataset(),
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("ticket_id", sa.Text(), nullable=False),
        sa.Column("labels", JSONB(), nullable=False),
        sa.Column("reason", sa.Text()),
    )
    op.execute(VIEW)


def downgrade() -> None:
    op.execute("DROP VIEW analytics.predictions")
    op.drop_table("predictions")
    op.drop_table("kept_agents")
