"""Search figures, and what rules have done with them."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_TRAFFIC = dict.fromkeys(("clicks", "impressions", "position"), sa.Double)


def _create(
    name: str,
    key: dict[str, Any],
    required: dict[str, Any],
    optional: dict[str, Any],
    **options: Any,
) -> None:
    op.create_table(
        f"seo_search_{name}",
        *(sa.Column(n, kind, primary_key=True, autoincrement=n == "id") for n, kind in key.items()),
        *(sa.Column(n, kind, nullable=False) for n, kind in required.items()),
        *(sa.Column(n, kind) for n, kind in optional.items()),
        **options,
    )


def upgrade() -> None:
    crawl = {"crawled_at": sa.Double, "status": sa.Integer, "read_at": sa.Double}
    crawl |= {"inspected_at": sa.Double}
    inspection = {"indexed": sa.Boolean, "coverage": sa.Text, "canonical": sa.Text}
    _create(
        "urls",
        {"id": _ID},
        {"site_id": _ID, "url": sa.Text},
        {"page_id": _ID, **crawl, **inspection, "queries": sa.LargeBinary},
    )
    op.create_index("seo_search_urls_url", "seo_search_urls", ["site_id", "url"], unique=True)
    op.create_index("seo_search_urls_page", "seo_search_urls", ["page_id"])
    of_day = {"site_id": _ID, "day": sa.Integer}
    _create("traffic", {**of_day, "url_id": _ID}, _TRAFFIC, {}, sqlite_with_rowid=False)
    load = {"origin": sa.Text, "is_whole": sa.Boolean, "is_final": sa.Boolean, "urls": sa.Integer}
    _create("days", of_day, {**load, **_TRAFFIC, "at": sa.Double}, {})
    sums = dict.fromkeys(("clicks", "impressions", "positions"), sa.Double)
    _create(
        "sums",
        {"url_id": _ID, "is_latest": sa.Boolean},
        {"site_id": _ID, **sums, "partial_days": sa.Integer},
        {},
        sqlite_with_rowid=False,
    )
    latest = {"clicks": sa.BigInteger, "impressions": sa.BigInteger, "position": sa.Double}
    before = {f"{name}_before": kind for name, kind in latest.items()}
    others = {"indexed": sa.Boolean, "last_crawled": sa.Double, "queries": sa.LargeBinary}
    _create("pages", {"page_id": _ID}, {"site_id": _ID}, {**latest, **before, **others})
    _create("state", {"site_id": _ID, "name": sa.Text}, {"state": sa.LargeBinary}, {})
    _create(
        "firings",
        {"page_id": _ID, "rule": sa.Text},
        {"site_id": _ID, "at": sa.Double, "content_hash": sa.Text, "figures": sa.LargeBinary},
        {"ended_at": sa.Double},
    )
