"""The tables of search figures, and of what rules have done with them."""

import sqlalchemy as sa

from seo_pipeline.ledger.db.schema.columns import (
    BigInt,
    Bool,
    Bytes,
    Id,
    Int,
    Text,
    Time,
    index,
    optional,
    primary_key,
    required,
    serial_id,
    table,
)

# Every URL that search has said anything of: a path within the site, or else a whole URL.
search_urls = table(
    "search_urls",
    serial_id(),
    *required(site_id=Id, url=Text),
    *optional(page_id=Id),  # the page that has or had it, or 0 for the site's own files
    *optional(crawled_at=Time, status=Int),  # of the last crawl
    *optional(read_at=Time),  # of the last crawl that was given the page
    *optional(inspected_at=Time, indexed=Bool, coverage=Text, canonical=Text, queries=Bytes),
    index("search_urls_url", "site_id", "url", unique=True),
    index("search_urls_page", "page_id"),
)

# Days are ordinals. The key starts with the day, since days are what come, are replaced and go.
search_traffic = table(
    "search_traffic",
    *primary_key(site_id=Id, day=Int, url_id=Id),
    *required(clicks=sa.Double(), impressions=sa.Double(), position=sa.Double()),
    sqlite_with_rowid=False,
)

# Each day that has figures, with its totals, and whether it names every page with an impression.
search_days = table(
    "search_days",
    *primary_key(site_id=Id, day=Int),
    *required(origin=Text, is_whole=Bool, is_final=Bool, urls=Int),
    *required(clicks=sa.Double(), impressions=sa.Double(), position=sa.Double(), at=Time),
)

# Each URL's traffic in the latest window, and in the one before. `positions` is by impression.
search_sums = table(
    "search_sums",
    *primary_key(url_id=Id, is_latest=Bool),
    *required(site_id=Id, clicks=sa.Double(), impressions=sa.Double(), positions=sa.Double()),
    *required(partial_days=Int),  # on how many days that are not whole it has a row
    sqlite_with_rowid=False,
)

# Each page's figures in the two windows, summed over its URLs.
search_pages = table(
    "search_pages",
    *primary_key(page_id=Id),
    *required(site_id=Id),
    *optional(clicks=BigInt, impressions=BigInt, position=sa.Double()),
    *optional(clicks_before=BigInt, impressions_before=BigInt, position_before=sa.Double()),
    *optional(indexed=Bool, last_crawled=Time, queries=Bytes),
)

# The windows that `search_pages` is of, and where each source of figures has got to.
search_state = table("search_state", *primary_key(site_id=Id, name=Text), *required(state=Bytes))

# When each rule last fired for a page, and on which figures. A `noindex` holds until it has ended.
search_firings = table(
    "search_firings",
    *primary_key(page_id=Id, rule=Text),
    *required(site_id=Id, at=Time, content_hash=Text, figures=Bytes),
    *optional(ended_at=Time),
)
