"""The settings that each destination was last written by. Until now, take the planned ones."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "seo_live_settings",
        sa.Column("target_id", _ID, primary_key=True, autoincrement=False),
        sa.Column("snapshot", sa.Text),
        sa.Column("redirects", sa.LargeBinary),
    )
    op.execute(
        "INSERT INTO seo_live_settings (target_id, snapshot, redirects) "
        "SELECT target_id, snapshot, CASE WHEN NOT EXISTS "
        "(SELECT 1 FROM seo_redirects WHERE site_id = seo_sites.id) THEN "
        f"{_no_redirects()} END FROM seo_sites WHERE target_id IS NOT NULL"
    )


def _no_redirects() -> str:
    return "'[]'::bytea" if op.get_bind().dialect.name == "postgresql" else "CAST('[]' AS BLOB)"
