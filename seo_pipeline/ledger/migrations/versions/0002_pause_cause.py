"""A pause stores its cause, which until now could be told only from the name of its author."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_CAUSES = {"the failure breaker": "breaker", "the failure breaker, until `resume`": "latched"}


def upgrade() -> None:
    column = sa.Column("cause", sa.Text, nullable=False, server_default=sa.text("'person'"))
    op.add_column("seo_controls", column)
    controls = sa.table("seo_controls", sa.column("by"), sa.column("cause"))
    for author, cause in _CAUSES.items():
        op.execute(controls.update().where(controls.c.by == author).values(cause=cause))
