"""What each stored reply took in tokens, and which of a judge's replies each page needs."""

import sqlalchemy as sa
from alembic import op

from seo_pipeline.content.prose import prose_of

revision = "0006"
down_revision = "0005"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_MARK = sa.text(
    """UPDATE seo_pages SET input_hash = input_hash || '~'
    WHERE id IN (SELECT page_id FROM seo_page_sections WHERE key = :key)
    AND NOT pinned AND NOT removed AND input_hash NOT LIKE '%~'
    AND id NOT IN (SELECT page_id FROM seo_verdicts)"""
)


def upgrade() -> None:
    op.add_column("seo_sections", sa.Column("input_tokens", sa.Integer))
    op.add_column("seo_sections", sa.Column("output_tokens", sa.Integer))
    op.create_table(
        "seo_page_judgements",
        sa.Column("page_id", _ID, nullable=False, autoincrement=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("page_id", "key"),
    )
    op.create_index("seo_page_judgements_key", "seo_page_judgements", ["key"])
    _mark_pages_with_wrapped_replies()


def _mark_pages_with_wrapped_replies() -> None:
    """A longer hash has the next plan draft a page again, at the URL that it has.

    A page that a person has decided on is left alone, so that the decision does not lapse.
    """
    connection = op.get_bind()
    query = sa.text("SELECT key, text FROM seo_sections").execution_options(yield_per=1000)
    replies = ((key, bytes(text).decode()) for key, text in connection.execute(query))
    if wrapped := [{"key": key} for key, text in replies if prose_of(text) not in (text, "")]:
        connection.execute(_MARK, wrapped)
