"""A ledger's identity, its marks at destinations, declared redirects and adopted pages."""

from uuid import NAMESPACE_OID, uuid4, uuid5

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    identity = op.create_table(
        "seo_identity",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("copy", sa.Text, nullable=False),
    )
    # A backup from before this migration must get the same id as the ledger that it was taken of.
    first = (
        op.get_bind()
        .execute(sa.text("SELECT at, snapshot FROM seo_plans ORDER BY id LIMIT 1"))
        .first()
    )
    ledger_id = uuid5(NAMESPACE_OID, f"{first.at:.3f} {first.snapshot}") if first else uuid4()
    op.bulk_insert(identity, [{"id": ledger_id.hex, "copy": uuid4().hex}])
    op.add_column("seo_sites", sa.Column("stranger", sa.Text))
    op.add_column(
        "seo_sites",
        sa.Column("restored", sa.Boolean, nullable=False, server_default=sa.text("false")),
    )
    op.add_column("seo_pages", sa.Column("known_as", sa.Text))
    op.add_column("seo_publications", sa.Column("canonical", sa.Text))
    op.create_table(
        "seo_owner_marks",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("site_id", _ID, nullable=False),
        sa.Column("mark", sa.Text, nullable=False),
        sa.Column("target_id", _ID),
    )
    op.create_index("seo_owner_marks_mark", "seo_owner_marks", ["site_id", "mark"])
    op.create_index("seo_owner_marks_target", "seo_owner_marks", ["target_id"])
    op.create_table(
        "seo_redirects",
        sa.Column("site_id", _ID, primary_key=True, autoincrement=False),
        sa.Column("path", sa.Text, primary_key=True),
        sa.Column("to_page_id", _ID),
        sa.Column("to", sa.Text),
        sa.Column("page_id", _ID),
    )
    op.create_index("seo_redirects_to", "seo_redirects", ["to_page_id"])
    of_pages = sa.text("page_id IS NOT NULL")
    op.create_index(
        "seo_redirects_page",
        "seo_redirects",
        ["page_id"],
        sqlite_where=of_pages,
        postgresql_where=of_pages,
    )
    op.create_table(
        "seo_adoptions",
        sa.Column("target_id", _ID, primary_key=True, autoincrement=False),
        sa.Column("path", sa.Text, primary_key=True),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("receipt", sa.Text),
        sa.Column("page", sa.Text),
        sa.Column("wanted_path", sa.Text),
        sa.Column("lastmod", sa.Double),
        sa.Column("to", sa.Text),
        sa.Column("keyed_by", sa.Text),
        sa.Column("in_search", sa.Boolean, nullable=False),
    )
    op.create_index("seo_adoptions_page", "seo_adoptions", ["page"])
    op.create_table(
        "seo_originals",
        sa.Column("target_id", _ID, primary_key=True, autoincrement=False),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
