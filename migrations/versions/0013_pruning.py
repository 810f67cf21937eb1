"""A prune can tell whether a ticket is still played, and leave an alias with no episode."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column(
        "episodes", sa.Column("alias_closed", sa.Boolean(), server_default="false", nullable=False)
    )
    op.create_index("episode_tickets_by_ticket", "episode_tickets", ["ticket_id"])


def downgrade() -> None:
    op.drop_index("episode_tickets_by_ticket", table_name="episode_tickets")
    op.drop_column("episodes", "alias_closed")
