"""Which redirects come from the site's table. The next plan marks those that do."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column(
        "seo_redirects",
        sa.Column("is_line", sa.Boolean, nullable=False, server_default=sa.text("false")),
    )
