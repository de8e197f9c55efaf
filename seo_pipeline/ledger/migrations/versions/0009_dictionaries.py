"""The dictionaries that inputs and revisions are compressed with. Earlier ones stay plain."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "seo_dictionaries",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    for table in ("seo_inputs", "seo_revisions"):
        op.add_column(table, sa.Column("dictionary_id", _ID))
