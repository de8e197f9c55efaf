"""The tables of what each site should say: its plans, pages, revisions and reviews."""

import sqlalchemy as sa

from seo_pipeline.ledger.db import text_index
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
    with_default,
)

IS_UNREPORTED = sa.text("seo_versions.version <> seo_versions.reported")

# One row. A restored ledger keeps its `id`, and is another `copy`.
identity = table("identity", *primary_key(id=Text), *required(copy=Text))

# Each site with its current plan and destination. Every write to a site locks its row first.
sites = table(
    "sites",
    serial_id(),
    *required(name=Text),
    *optional(plan_id=Id, snapshot=Text, target_id=Id),
    with_default("half_planned", Bool, "false"),
    with_default("epoch", BigInt, "0"),
    *optional(plan_error=Text),
    *optional(stranger=Text),  # the mark of another writer, which `confirm` would accept
    with_default("restored", Bool, "false"),  # it has yet to read what its destination holds
    index("sites_name", "name", unique=True),
)

# The settings and templates that a plan read. Jobs render from these, never from the files.
snapshots = table("snapshots", *primary_key(digest=Text), *required(data=Bytes))

# Every plan, whether it was applied, is held, or was dropped.
plans = table(
    "plans",
    serial_id(),
    *required(site_id=Id, at=Time, status=Text, fingerprint=Text, snapshot=Text, summary=Bytes),
    *optional(confirmed_by=Text, run_id=Text),
    index("plans_site", "site_id", "status", "at"),
)

partitions = table(
    "partitions",
    serial_id(),
    *required(site_id=Id, key=Text, type=Text, shard=Text),
    index("partitions_key", "site_id", "key", unique=True),
)

# How often each partition has changed at each stage, and at which count Dagster was last told.
# `untold_from` is the first event since then that no run may have in its own record.
versions = table(
    "versions",
    *primary_key(partition_id=Id, stage=Text),
    *required(site_id=Id, version=BigInt, reported=BigInt),
    *optional(untold_from=BigInt),
    index("versions_unreported", "site_id", where="version <> reported"),
)

# What a URL last sent, so that it can be asked whether it has changed. The key is its digest.
downloads = table(
    "downloads",
    *primary_key(address=Text),
    *required(version=Text),
    *optional(etag=Text, modified=Text),
)

# What the latest plan asks for. A page whose row has gone stays, as `removed`.
pages = table(
    "pages",
    serial_id(),
    *required(site_id=Id, type=Text, key=Text, partition_id=Id, parent_id=Id),
    *optional(path=Text, wanted_path=Text),
    *required(priority=BigInt),
    *optional(publish_group=Text),
    *required(input_hash=Text, checks_hash=Text, generation=Int, removed=Bool, pinned=Bool),
    *optional(title=Text, label=Text, known_as=Text),
    index("pages_key", "site_id", "type", "key", unique=True),
    index("pages_partition", "partition_id", "id"),
    index("pages_path", "path", "site_id"),
    index("pages_group", "publish_group", "site_id", where="publish_group IS NOT NULL"),
)

# What each page is found and filtered by. `title` and `checks` are its newest revision's.
# `checks` and `folded_paths` put a `|` before each item. `text_index` indexes `words`.
listings = table(
    "listings",
    *primary_key(page_id=Id),
    *required(site_id=Id, type=Text, removed=Bool, checks=Text),
    *optional(title=Text),
    *required(folded_title=Text, folded_key=Text, folded_paths=Text, words=Text),
    index("listings_groups", "site_id", "type", "removed", "checks"),
)
sa.event.listen(listings, "after_create", lambda _, bind, **__: text_index.create(bind))
sa.event.listen(listings, "before_drop", lambda _, bind, **__: text_index.drop(bind))

# `shown` is true if the page's templates read its refs.
refs = table(
    "refs",
    *primary_key(page_id=Id, name=Text),
    *required(to_page_id=Id, wait=Bool, shown=Bool),
    index("refs_to", "to_page_id"),
)

# `compression` makes these, and reads the documents that name one.
dictionaries = table("dictionaries", serial_id(), *required(data=Bytes))

# All that a page's templates may see, as a plan stored it.
inputs = table(
    "inputs",
    *primary_key(id=Id),  # the id of the job that brought it
    *required(plan_id=Id),
    *optional(row_number=BigInt),
    *required(data=Bytes),
    *optional(dictionary_id=Id),
)

# A page's content. A row never changes.
revisions = table(
    "revisions",
    serial_id(),
    *required(page_id=Id, input_id=Id, snapshot=Text, at=Time, content_hash=Text, content=Bytes),
    *optional(dictionary_id=Id),
    index("revisions_page", "page_id"),
)

# What the checks found in each revision.
findings = table(
    "findings",
    *primary_key(revision_id=Id, place=Int),
    *required(page_id=Id, check=Text, field=Text, severity=Text, message=Text),
)

# These and `buckets` are the index of twins.
signatures = table(
    "signatures",
    *primary_key(revision_id=Id),
    *required(page_id=Id),
    *optional(title=BigInt, description=BigInt),
    *required(sketch=Bytes, bands=Bytes, yields_to=Bytes),
    index("signatures_page", "page_id"),
)

buckets = table("buckets", *primary_key(key=Int, revision_id=Id), sqlite_with_rowid=False)

# A reviewer's standing decision on a page's content.
verdicts = table(
    "verdicts",
    *primary_key(page_id=Id),
    *required(content_hash=Text, approved=Bool, by=Text, reason=Text),
)

edits = table("edits", *primary_key(page_id=Id), *required(state=Bytes))

# Models' replies, by a key of their request. The next two tables say which pages use them.
sections = table(
    "sections",
    *primary_key(key=Text),
    *required(text=Bytes, at=Time, expired=Bool),
    *optional(note=Text, input_tokens=Int, output_tokens=Int),
)

page_sections = table(
    "page_sections", *primary_key(page_id=Id, key=Text), index("page_sections_key", "key")
)

page_judgements = table(
    "page_judgements", *primary_key(page_id=Id, key=Text), index("page_judgements_key", "key")
)
