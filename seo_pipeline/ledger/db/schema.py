"""The ledger's tables. A change here needs a migration; a test holds the two together.

Names start with `seo_` because Dagster's own tables share a PostgreSQL database with these.
Times are UTC seconds by the database's clock. Documents are JSON in binary columns.
"""

from pathlib import Path
from typing import Any

import sqlalchemy as sa

from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger.db import text_index

metadata = sa.MetaData()

Text, Bytes, Bool, Int, BigInt = sa.Text, sa.LargeBinary, sa.Boolean, sa.Integer, sa.BigInteger
Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
Time: sa.Double[float] = sa.Double()
SortedText = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
"""This text sorts by code point, as it does in Python."""


def _table(name: str, *parts: Any, **options: Any) -> sa.Table:
    return sa.Table(f"seo_{name}", metadata, *parts, **options)


def _id() -> sa.Column[int]:
    return sa.Column("id", Id, primary_key=True)


def _key(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(*column, primary_key=True, autoincrement=False) for column in kinds.items()]


def _required(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]


def _optional(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name, kind in kinds.items()]


def _with_default(name: str, kind: Any, default: str) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, server_default=sa.text(default))


def _index(name: str, *columns: Any, where: str | None = None, unique: bool = False) -> sa.Index:
    only = None if where is None else sa.text(where)
    return sa.Index(
        f"seo_{name}", *columns, unique=unique, sqlite_where=only, postgresql_where=only
    )


# SQLite uses a partial index only for a query that repeats its condition word for word.
IS_ELIGIBLE = sa.text("seo_jobs.status = 'eligible'")
IS_UNFINISHED = sa.text("seo_jobs.unfinished")
IS_ADMITTED = sa.text("seo_jobs.admitted")
IS_OF_LATER_VERSION = sa.text("seo_jobs.payload_version > 1")
WAITS_FOR_MODEL = sa.text("seo_jobs.waits_for = 'model'")
IS_STALE = sa.text("seo_publications.stale")
IS_OBSOLETE = sa.text("seo_objects.state = 'doomed'")
IS_REDIRECT = sa.text("seo_objects.kind = 'redirect'")
IS_UNREPORTED = sa.text("seo_versions.version <> seo_versions.reported")

# One row. A restored ledger keeps its `id`, and is another `copy`.
identity = _table("identity", *_key(id=Text), *_required(copy=Text))

sites = _table(
    "sites",
    _id(),
    *_required(name=Text),
    *_optional(plan_id=Id, snapshot=Text, target_id=Id),
    _with_default("half_planned", Bool, "false"),
    _with_default("epoch", BigInt, "0"),
    *_optional(plan_error=Text),
    *_optional(stranger=Text),  # the mark of another writer, which `confirm` would accept
    _with_default("restored", Bool, "false"),  # it has yet to read what its destination holds
    _index("sites_name", "name", unique=True),
)

snapshots = _table("snapshots", *_key(digest=Text), *_required(data=Bytes))

plans = _table(
    "plans",
    _id(),
    *_required(site_id=Id, at=Time, status=Text, fingerprint=Text, snapshot=Text, summary=Bytes),
    *_optional(confirmed_by=Text, run_id=Text),
    _index("plans_site", "site_id", "status", "at"),
)

partitions = _table(
    "partitions",
    _id(),
    *_required(site_id=Id, key=Text, type=Text, shard=Text),
    _index("partitions_key", "site_id", "key", unique=True),
)

# How often each partition has changed at each stage, and at which count Dagster was last told.
# `untold_from` is the first event since then that no run may have in its own record.
versions = _table(
    "versions",
    *_key(partition_id=Id, stage=Text),
    *_required(site_id=Id, version=BigInt, reported=BigInt),
    *_optional(untold_from=BigInt),
    _index("versions_unreported", "site_id", where="version <> reported"),
)

# What a URL last sent, so that it can be asked whether it has changed. The key is its digest.
downloads = _table(
    "downloads", *_key(address=Text), *_required(version=Text), *_optional(etag=Text, modified=Text)
)

pages = _table(
    "pages",
    _id(),
    *_required(site_id=Id, type=Text, key=Text, partition_id=Id, parent_id=Id),
    *_optional(path=Text, wanted_path=Text),
    *_required(priority=BigInt),
    *_optional(publish_group=Text),
    *_required(input_hash=Text, checks_hash=Text, generation=Int, removed=Bool, pinned=Bool),
    *_optional(title=Text, label=Text, known_as=Text),
    _index("pages_key", "site_id", "type", "key", unique=True),
    _index("pages_partition", "partition_id", "id"),
    _index("pages_path", "path", "site_id"),
    _index("pages_group", "publish_group", "site_id", where="publish_group IS NOT NULL"),
)

# What each page is found and filtered by. `title` and `checks` are its newest revision's.
# `checks` and `folded_paths` put a `|` before each item. `text_index` indexes `words`.
listings = _table(
    "listings",
    *_key(page_id=Id),
    *_required(site_id=Id, type=Text, removed=Bool, checks=Text),
    *_optional(title=Text),
    *_required(folded_title=Text, folded_key=Text, folded_paths=Text, words=Text),
    _index("listings_groups", "site_id", "type", "removed", "checks"),
)
sa.event.listen(listings, "after_create", lambda _, bind, **__: text_index.create(bind))
sa.event.listen(listings, "before_drop", lambda _, bind, **__: text_index.drop(bind))

refs = _table(
    "refs",
    *_key(page_id=Id, name=Text),
    *_required(to_page_id=Id, wait=Bool, shown=Bool),
    _index("refs_to", "to_page_id"),
)

# `compression` makes these, and reads the documents that name one.
dictionaries = _table("dictionaries", _id(), *_required(data=Bytes))

inputs = _table(
    "inputs",
    *_key(id=Id),  # the id of the job that brought it
    *_required(plan_id=Id),
    *_optional(row_number=BigInt),
    *_required(data=Bytes),
    *_optional(dictionary_id=Id),
)

revisions = _table(
    "revisions",
    _id(),
    *_required(page_id=Id, input_id=Id, snapshot=Text, at=Time, content_hash=Text, content=Bytes),
    *_optional(dictionary_id=Id),
    _index("revisions_page", "page_id"),
)

jobs = _table(
    "jobs",
    _id(),
    *_required(site_id=Id, page_id=Id, generation=Int, partition_id=Id, kind=Text, stage=Text),
    *_required(status=Text),
    *_required(unfinished=Bool),  # the page's latest job, and it has not succeeded
    *_required(lane=Text, priority=BigInt, payload_version=Int),
    *_optional(input_id=Id, revision_id=Id, previous_id=Id),
    _with_default("attempts", Int, "0"),
    _with_default("crashes", Int, "0"),
    *_optional(lease=Text),
    *_optional(worker=Text),  # the last lease, kept for the failure record
    *_optional(publish_after=Time),
    _with_default("admitted", Bool, "false"),
    _with_default("overwrite", Bool, "false"),
    *_optional(waits_for=Text, blocked_on=Id, recheck_at=Time, error_class=Text, errors=Bytes),
    *_required(created_at=Time),
    *_optional(ready_at=Time, reserved_at=Time, drafted_at=Time, validated_at=Time),
    *_optional(finished_at=Time),
    _index("jobs_generation", "page_id", "generation", unique=True),
    _index("jobs_one_open", "page_id", where="unfinished", unique=True),
    _index("jobs_unfinished", "site_id", "status", "recheck_at", where="unfinished"),
    _index("jobs_blocked", "blocked_on", where="blocked_on IS NOT NULL"),
    _index("jobs_later_version", "site_id", where="payload_version > 1"),
    _index("jobs_model", "site_id", where="waits_for = 'model'"),
    _index("jobs_admitted", "site_id", where="admitted"),
    _index(
        "jobs_claim",
        *("site_id", "stage", "lane", sa.text("priority DESC"), "id", "partition_id"),
        where="status = 'eligible'",
    ),
)

# Each page's latest job, counted as it moves, so that nothing has to scan jobs to report.
tallies = _table(
    "tallies",
    *_key(site_id=Id, partition_id=Id, stage=Text, status=Text),
    *_required(n=BigInt),
)

# Eligible jobs by the second in which they became so. The first row gives the oldest one's age.
arrivals = _table(
    "arrivals",
    *_key(site_id=Id, stage=Text, second=BigInt),
    *_required(n=BigInt),
)

counters = _table("counters", *_key(site_id=Id, name=Text), *_required(n=sa.Double()))

events = _table(
    "events",
    _id(),
    *_required(site_id=Id, at=Time, kind=Text),
    *_optional(page_id=Id, job_id=Id, stage=Text, revision_id=Id, request_id=Id, actor=Text),
    *_optional(run_id=Text, detail=Bytes),
    _index("events_page", "page_id", where="page_id IS NOT NULL"),
    _index("events_site", "site_id", "id", where="page_id IS NULL"),
)

findings = _table(
    "findings",
    *_key(revision_id=Id, place=Int),
    *_required(page_id=Id, check=Text, field=Text, severity=Text, message=Text),
)

signatures = _table(
    "signatures",
    *_key(revision_id=Id),
    *_required(page_id=Id),
    *_optional(title=BigInt, description=BigInt),
    *_required(sketch=Bytes, bands=Bytes, yields_to=Bytes),
    _index("signatures_page", "page_id"),
)

buckets = _table("buckets", *_key(key=Int, revision_id=Id), sqlite_with_rowid=False)

verdicts = _table(
    "verdicts",
    *_key(page_id=Id),
    *_required(content_hash=Text, approved=Bool, by=Text, reason=Text),
)

edits = _table("edits", *_key(page_id=Id), *_required(state=Bytes))

sections = _table(
    "sections",
    *_key(key=Text),
    *_required(text=Bytes, at=Time, expired=Bool),
    *_optional(note=Text, input_tokens=Int, output_tokens=Int),
)

page_sections = _table(
    "page_sections", *_key(page_id=Id, key=Text), _index("page_sections_key", "key")
)

page_judgements = _table(
    "page_judgements", *_key(page_id=Id, key=Text), _index("page_judgements_key", "key")
)

budgets = _table("budgets", *_key(name=Text), *_required(state=Bytes))

leases = _table(
    "leases",
    *_key(name=Text),
    *_required(token=Text, machine=Text, pid=Int),
    *_optional(run_id=Text),
    *_required(expires_at=Time),
    _with_default("wanted", Bool, "false"),
    *_optional(activity=Text),
)

# The scope is a site's name, or empty for the whole project.
controls = _table(
    "controls",
    *_key(scope=Text),
    *_required(mode=Text, by=Text, at=Time, reason=Text),
    *_optional(ramp_until=Time),
    *_required(hold_deploys=Bool, canary=Int, canary_pages=Bytes),
    _with_default("cause", Text, "'person'"),
)

pressure = _table("pressure", *_key(site_id=Id), *_required(state=Bytes))

targets = _table(
    "targets",
    _id(),
    *_required(site_id=Id, identity=Text),
    *_optional(look=Text),  # digest of the layout and site files it was last brought up to
    _index("targets_identity", "site_id", "identity", unique=True),
)

publications = _table(
    "publications",
    *_key(page_id=Id, target_id=Id),
    *_required(revision_id=Id, content_hash=Text, type=Text, key=SortedText, path=Text, title=Text),
    *_required(noindex=Bool, parent_id=Id, shard=Text, refs=Bytes, neighbours=Text, lastmod=Time),
    *_required(stale=Bool),  # its links or layout must be rendered again
    *_optional(input_id=Id, label=Text, image=Text, canonical=Text),
    _index("publications_parent", "parent_id", "target_id", "type", "key"),
    _index("publications_shard", "shard", "target_id"),
    _index("publications_stale", "target_id", "page_id", where="stale"),
)

# What published pages point at: a path in their content, `#<page id>` for a ref, or
# `~<page id>` for a member of their `related` list.
links = _table(
    "links",
    *_key(page_id=Id, target_id=Id, to=Text),
    _index("links_to", "to", "target_id"),
)

# Every URL we wrote. Nothing else is ever deleted from a destination.
objects = _table(
    "objects",
    *_key(path=Text, target_id=Id),
    *_required(page_id=Id),  # 0 for the site's own files
    *_required(kind=Text, digest=Text, state=Text),
    *_optional(receipt=Text),
    _index("objects_page", "page_id", "target_id", "kind"),
    _index("objects_doomed", "target_id", where="state = 'doomed'"),
    _index("objects_redirects", "target_id", where="kind = 'redirect'"),
)

# Published pages that the last audit did not find, and that have not been written since.
missing_pages = _table("missing_pages", *_key(page_id=Id), *_required(site_id=Id, at=Time))

# The marks that this ledger has left at destinations, or accepted there.
owner_marks = _table(
    "owner_marks",
    _id(),
    *_required(site_id=Id, mark=Text),
    *_optional(target_id=Id),  # set once the destination is known to hold it
    _index("owner_marks_mark", "site_id", "mark"),
    _index("owner_marks_target", "target_id"),
)

# The redirects that the latest plan asks for, each collapsed to one hop.
redirects = _table(
    "redirects",
    *_key(site_id=Id, path=Text),
    *_optional(to_page_id=Id, to=Text),
    *_optional(page_id=Id),  # the page whose own URL it once was
    _index("redirects_to", "to_page_id"),
    _index("redirects_page", "page_id", where="page_id IS NOT NULL"),
)

# What `adopt` found at a destination and the site has not written over yet.
adoptions = _table(
    "adoptions",
    *_key(target_id=Id, path=Text),
    *_required(digest=Text),
    *_optional(receipt=Text, page=Text, wanted_path=Text, lastmod=Time, to=Text),
    *_optional(keyed_by=Text),
    *_required(in_search=Bool),
    _index("adoptions_page", "page"),
)

# Other tools' pages as they were when they were adopted, compressed.
originals = _table("originals", *_key(target_id=Id, name=Text), *_required(data=Bytes))

# Writes that may have reached the destination and are not confirmed yet.
intents = _table("intents", _id(), *_required(target_id=Id), *_required(entries=Bytes))

# Lists, shards and site files that have fallen behind the pages.
marks = _table("marks", *_key(target_id=Id, kind=Text), *_key(name=Text))

deploy_requests = _table(
    "deploy_requests",
    _id(),
    *_required(target_id=Id, at=Time, pages=Int),
    *_optional(deploy_id=Text),
    *_required(changes=Bytes),
    *_optional(run_id=Text),
    _index("deploy_requests_deploy", "deploy_id", "target_id"),
)

deploys = _table(
    "deploys",
    *_key(id=Text),
    *_required(target_id=Id, status=Text, started_at=Time),
    *_optional(finished_at=Time),
    *_required(summary=Bytes),
    *_optional(run_id=Text),
    *_required(progress=Bytes),
    *_optional(due_at=Time),  # set while any of its outside calls is still to be made
    _index("deploys_target", "target_id", "started_at"),
    _index("deploys_due", "target_id", where="due_at IS NOT NULL"),
)

unwritten = _table(
    "unwritten",
    *_key(target_id=Id),
    *_key(digest=Text),  # of the cause, which may be too long for a key
    *_required(cause=Text, at=Time),
)

alerts = _table(
    "alerts",
    _id(),
    *_required(site_id=Id, event=Text, hook=Int, total=Int, listed=Bytes, due_at=Time),
    *_optional(key=Text),
    _with_default("failures", Int, "0"),
    *_optional(error=Text),
    _index("alerts_queue", "site_id", "event", "hook"),
)

# Every URL that search has said anything of: a path within the site, or else a whole URL.
search_urls = _table(
    "search_urls",
    _id(),
    *_required(site_id=Id, url=Text),
    *_optional(page_id=Id),  # the page that has or had it, or 0 for the site's own files
    *_optional(crawled_at=Time, status=Int),  # of the last crawl
    *_optional(read_at=Time),  # of the last crawl that was given the page
    *_optional(inspected_at=Time, indexed=Bool, coverage=Text, canonical=Text, queries=Bytes),
    _index("search_urls_url", "site_id", "url", unique=True),
    _index("search_urls_page", "page_id"),
)

# Days are ordinals. The key starts with the day, since days are what come, are replaced and go.
search_traffic = _table(
    "search_traffic",
    *_key(site_id=Id, day=Int, url_id=Id),
    *_required(clicks=sa.Double(), impressions=sa.Double(), position=sa.Double()),
    sqlite_with_rowid=False,
)

search_days = _table(
    "search_days",
    *_key(site_id=Id, day=Int),
    *_required(origin=Text, is_whole=Bool, is_final=Bool, urls=Int),
    *_required(clicks=sa.Double(), impressions=sa.Double(), position=sa.Double(), at=Time),
)

# Each URL's traffic in the latest window, and in the one before. `positions` is by impression.
search_sums = _table(
    "search_sums",
    *_key(url_id=Id, is_latest=Bool),
    *_required(site_id=Id, clicks=sa.Double(), impressions=sa.Double(), positions=sa.Double()),
    *_required(partial_days=Int),  # on how many days that are not whole it has a row
    sqlite_with_rowid=False,
)

search_pages = _table(
    "search_pages",
    *_key(page_id=Id),
    *_required(site_id=Id),
    *_optional(clicks=BigInt, impressions=BigInt, position=sa.Double()),
    *_optional(clicks_before=BigInt, impressions_before=BigInt, position_before=sa.Double()),
    *_optional(indexed=Bool, last_crawled=Time, queries=Bytes),
)

# The windows that `search_pages` is of, and where each source of figures has got to.
search_state = _table("search_state", *_key(site_id=Id, name=Text), *_required(state=Bytes))

# When each rule last fired for a page, and on which figures. A `noindex` holds until it has ended.
search_firings = _table(
    "search_firings",
    *_key(page_id=Id, rule=Text),
    *_required(site_id=Id, at=Time, content_hash=Text, figures=Bytes),
    *_optional(ended_at=Time),
)


_MIGRATIONS = Path(__file__).parents[1] / "migrations" / "versions"
HEAD = max(file.name[:4] for file in _MIGRATIONS.glob("[0-9]*.py"))
# Alembic's own table. It is not in `metadata`, since no migration makes it.
VERSION_TABLE = sa.Table("seo_schema_version", sa.MetaData(), sa.Column("version_num", sa.Text))
VERSION = sa.select(VERSION_TABLE.c.version_num).scalar_subquery()


def refuse_newer(found: str | None) -> None:
    if found and found > HEAD:
        raise InputError(
            f"the ledger's schema ({found}) is newer than this seo-pipeline knows ({HEAD}), "
            "so it was left alone; upgrade seo-pipeline"
        )
