"""What Dagster's record of a site needs, and what remote sources last sent."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_UNREPORTED = sa.text("version <> reported")


def upgrade() -> None:
    op.add_column("seo_sites", sa.Column("plan_error", sa.Text))
    op.add_column("seo_deploy_requests", sa.Column("run_id", sa.Text))
    op.create_index("seo_pages_partition", "seo_pages", ["partition_id", "id"])
    op.create_table(
        "seo_downloads",
        sa.Column("address", sa.Text, primary_key=True),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("etag", sa.Text),
        sa.Column("modified", sa.Text),
    )
    op.create_table(
        "seo_versions",
        sa.Column("partition_id", _ID, primary_key=True, autoincrement=False),
        sa.Column("stage", sa.Text, primary_key=True),
        sa.Column("site_id", _ID, nullable=False),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("reported", sa.BigInteger, nullable=False),
        sa.Column("untold_from", sa.BigInteger),
    )
    op.create_index(
        "seo_versions_unreported",
        "seo_versions",
        ["site_id"],
        sqlite_where=_UNREPORTED,
        postgresql_where=_UNREPORTED,
    )
    # Earlier materializations have no data version of their own, so each is reported once more.
    for stage in ("plan", "draft", "validate", "publish", "sitemap", "deploy"):
        op.execute(
            "INSERT INTO seo_versions (partition_id, stage, site_id, version, reported) "
            f"SELECT id, '{stage}', site_id, 1, 0 FROM seo_partitions"
        )
