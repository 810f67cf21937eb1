"""What an imported dataset keeps besides its tickets' text and truth."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("datasets", sa.Column("details", postgresql.JSON(), nullable=True))
    op.add_column("tickets", sa.Column("text_key", sa.BigInteger(), nullable=True))


def downgrade() -> None:
    op.drop_column("tickets", "text_key")
    op.drop_column("datasets", "details")
