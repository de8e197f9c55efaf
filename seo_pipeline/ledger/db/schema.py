"""The ledger's tables. A change here needs a migration; a test holds the two together.

Names start with `seo_` because Dagster's own tables share a PostgreSQL database with these.
Times are UTC seconds by the database's clock. Documents are JSON in binary columns.
"""

from pathlib import Path
from typing import Any

import sqlalchemy as sa

from seo_pipeline.domain.errors import InputError

metadata = sa.MetaData()

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
Time: sa.Double[float] = sa.Double()
SortedText = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
"""This text sorts by code point, as it does in Python."""


def _table(name: str, *parts: Any, **options: Any) -> sa.Table:
    return sa.Table(f"seo_{name}", metadata, *parts, **options)


def _id() -> sa.Column[int]:
    return sa.Column("id", Id, primary_key=True)


def _key(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any, default: str | None = None) -> sa.Column[Any]:
    fallback = None if default is None else sa.text(default)
    return sa.Column(name, kind, nullable=False, server_default=fallback)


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

sites = _table(
    "sites",
    _id(),
    _required("name", sa.Text),
    sa.Column("plan_id", Id),
    sa.Column("snapshot", sa.Text),
    sa.Column("target_id", Id),
    _required("half_planned", sa.Boolean, "false"),
    _required("epoch", sa.BigInteger, "0"),
    _index("sites_name", "name", unique=True),
)

snapshots = _table("snapshots", _key("digest", sa.Text), _required("data", sa.LargeBinary))

plans = _table(
    "plans",
    _id(),
    _required("site_id", Id),
    _required("at", Time),
    _required("status", sa.Text),
    _required("fingerprint", sa.Text),
    _required("snapshot", sa.Text),
    _required("summary", sa.LargeBinary),
    sa.Column("confirmed_by", sa.Text),
    sa.Column("run_id", sa.Text),
    _index("plans_site", "site_id", "status", "at"),
)

partitions = _table(
    "partitions",
    _id(),
    _required("site_id", Id),
    _required("key", sa.Text),
    _required("type", sa.Text),
    _required("shard", sa.Text),
    _index("partitions_key", "site_id", "key", unique=True),
)

pages = _table(
    "pages",
    _id(),
    _required("site_id", Id),
    _required("type", sa.Text),
    _required("key", sa.Text),
    _required("partition_id", Id),
    _required("parent_id", Id),
    sa.Column("path", sa.Text),
    sa.Column("wanted_path", sa.Text),
    _required("priority", sa.BigInteger),
    sa.Column("publish_group", sa.Text),
    _required("input_hash", sa.Text),
    _required("checks_hash", sa.Text),
    _required("generation", sa.Integer),
    _required("removed", sa.Boolean),
    _required("pinned", sa.Boolean),
    _index("pages_key", "site_id", "type", "key", unique=True),
    _index("pages_path", "path", "site_id"),
    _index("pages_group", "publish_group", "site_id", where="publish_group IS NOT NULL"),
)

refs = _table(
    "refs",
    _key("page_id", Id),
    _key("name", sa.Text),
    _required("to_page_id", Id),
    _required("wait", sa.Boolean),
    _required("shown", sa.Boolean),
    _index("refs_to", "to_page_id"),
)

inputs = _table(
    "inputs",
    _key("id", Id),  # the id of the job that brought it
    _required("plan_id", Id),
    sa.Column("row_number", sa.BigInteger),
    _required("data", sa.LargeBinary),
)

revisions = _table(
    "revisions",
    _id(),
    _required("page_id", Id),
    _required("input_id", Id),
    _required("snapshot", sa.Text),
    _required("at", Time),
    _required("content_hash", sa.Text),
    _required("content", sa.LargeBinary),
    _index("revisions_page", "page_id"),
)

jobs = _table(
    "jobs",
    _id(),
    _required("site_id", Id),
    _required("page_id", Id),
    _required("generation", sa.Integer),
    _required("partition_id", Id),
    _required("kind", sa.Text),
    _required("stage", sa.Text),
    _required("status", sa.Text),
    _required("unfinished", sa.Boolean),  # the page's latest job, and it has not succeeded
    _required("lane", sa.Text),
    _required("priority", sa.BigInteger),
    _required("payload_version", sa.Integer),
    sa.Column("input_id", Id),
    sa.Column("revision_id", Id),
    sa.Column("previous_id", Id),
    _required("attempts", sa.Integer, "0"),
    _required("crashes", sa.Integer, "0"),
    sa.Column("lease", sa.Text),
    sa.Column("worker", sa.Text),  # the last lease, kept for the failure record
    sa.Column("publish_after", Time),
    _required("admitted", sa.Boolean, "false"),
    _required("overwrite", sa.Boolean, "false"),
    sa.Column("waits_for", sa.Text),
    sa.Column("blocked_on", Id),
    sa.Column("recheck_at", Time),
    sa.Column("error_class", sa.Text),
    sa.Column("errors", sa.LargeBinary),
    _required("created_at", Time),
    sa.Column("ready_at", Time),
    sa.Column("reserved_at", Time),
    sa.Column("drafted_at", Time),
    sa.Column("validated_at", Time),
    sa.Column("finished_at", Time),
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
    _key("site_id", Id),
    _key("partition_id", Id),
    _key("stage", sa.Text),
    _key("status", sa.Text),
    _required("n", sa.BigInteger),
)

# Eligible jobs by the second in which they became so. The first row gives the oldest one's age.
arrivals = _table(
    "arrivals",
    _key("site_id", Id),
    _key("stage", sa.Text),
    _key("second", sa.BigInteger),
    _required("n", sa.BigInteger),
)

counters = _table(
    "counters", _key("site_id", Id), _key("name", sa.Text), _required("n", sa.Double())
)

events = _table(
    "events",
    _id(),
    _required("site_id", Id),
    _required("at", Time),
    _required("kind", sa.Text),
    sa.Column("page_id", Id),
    sa.Column("job_id", Id),
    sa.Column("stage", sa.Text),
    sa.Column("revision_id", Id),
    sa.Column("request_id", Id),
    sa.Column("actor", sa.Text),
    sa.Column("run_id", sa.Text),
    sa.Column("detail", sa.LargeBinary),
    _index("events_page", "page_id", where="page_id IS NOT NULL"),
    _index("events_site", "site_id", "id", where="page_id IS NULL"),
)

findings = _table(
    "findings",
    _key("revision_id", Id),
    _key("place", sa.Integer),
    _required("page_id", Id),
    _required("check", sa.Text),
    _required("field", sa.Text),
    _required("severity", sa.Text),
    _required("message", sa.Text),
)

signatures = _table(
    "signatures",
    _key("revision_id", Id),
    _required("page_id", Id),
    sa.Column("title", sa.BigInteger),
    sa.Column("description", sa.BigInteger),
    _required("sketch", sa.LargeBinary),
    _required("bands", sa.LargeBinary),
    _required("yields_to", sa.LargeBinary),
    _index("signatures_page", "page_id"),
)

buckets = _table(
    "buckets", _key("key", sa.Integer), _key("revision_id", Id), sqlite_with_rowid=False
)

verdicts = _table(
    "verdicts",
    _key("page_id", Id),
    _required("content_hash", sa.Text),
    _required("approved", sa.Boolean),
    _required("by", sa.Text),
    _required("reason", sa.Text),
)

edits = _table("edits", _key("page_id", Id), _required("state", sa.LargeBinary))

sections = _table(
    "sections",
    _key("key", sa.Text),
    _required("text", sa.LargeBinary),
    _required("at", Time),
    _required("expired", sa.Boolean),
    sa.Column("note", sa.Text),
)

page_sections = _table(
    "page_sections", _key("page_id", Id), _key("key", sa.Text), _index("page_sections_key", "key")
)

budgets = _table("budgets", _key("name", sa.Text), _required("state", sa.LargeBinary))

leases = _table(
    "leases",
    _key("name", sa.Text),
    _required("token", sa.Text),
    _required("machine", sa.Text),
    _required("pid", sa.Integer),
    sa.Column("run_id", sa.Text),
    _required("expires_at", Time),
    _required("wanted", sa.Boolean, "false"),
    sa.Column("activity", sa.Text),
)

# The scope is a site's name, or empty for the whole project.
controls = _table(
    "controls",
    _key("scope", sa.Text),
    _required("mode", sa.Text),
    _required("by", sa.Text),
    _required("at", Time),
    _required("reason", sa.Text),
    sa.Column("ramp_until", Time),
    _required("hold_deploys", sa.Boolean),
    _required("canary", sa.Integer),
    _required("canary_pages", sa.LargeBinary),
    _required("cause", sa.Text, "'person'"),
)

pressure = _table("pressure", _key("site_id", Id), _required("state", sa.LargeBinary))

targets = _table(
    "targets",
    _id(),
    _required("site_id", Id),
    _required("identity", sa.Text),
    sa.Column("look", sa.Text),  # digest of the layout and site files it was last brought up to
    _index("targets_identity", "site_id", "identity", unique=True),
)

publications = _table(
    "publications",
    _key("page_id", Id),
    _key("target_id", Id),
    _required("revision_id", Id),
    _required("content_hash", sa.Text),
    _required("type", sa.Text),
    _required("key", SortedText),
    _required("path", sa.Text),
    _required("title", sa.Text),
    _required("noindex", sa.Boolean),
    _required("parent_id", Id),
    _required("shard", sa.Text),
    _required("refs", sa.LargeBinary),
    _required("neighbours", sa.Text),
    _required("lastmod", Time),
    _required("stale", sa.Boolean),  # its links or layout must be rendered again
    _index("publications_parent", "parent_id", "target_id", "type", "key"),
    _index("publications_shard", "shard", "target_id"),
    _index("publications_stale", "target_id", "page_id", where="stale"),
)

# What published pages point at: a path in their content, or `#<page id>` for a ref.
links = _table(
    "links",
    _key("page_id", Id),
    _key("target_id", Id),
    _key("to", sa.Text),
    _index("links_to", "to", "target_id"),
)

# Every URL we wrote. Nothing else is ever deleted from a destination.
objects = _table(
    "objects",
    _key("path", sa.Text),
    _key("target_id", Id),
    _required("page_id", Id),  # 0 for the site's own files
    _required("kind", sa.Text),
    _required("digest", sa.Text),
    _required("state", sa.Text),
    sa.Column("receipt", sa.Text),
    _index("objects_page", "page_id", "target_id", "kind"),
    _index("objects_doomed", "target_id", where="state = 'doomed'"),
    _index("objects_redirects", "target_id", where="kind = 'redirect'"),
)

# Writes that may have reached the destination and are not confirmed yet.
intents = _table("intents", _id(), _required("target_id", Id), _required("entries", sa.LargeBinary))

# Lists, shards and site files that have fallen behind the pages.
marks = _table("marks", _key("target_id", Id), _key("kind", sa.Text), _key("name", sa.Text))

deploy_requests = _table(
    "deploy_requests",
    _id(),
    _required("target_id", Id),
    _required("at", Time),
    _required("pages", sa.Integer),
    sa.Column("deploy_id", sa.Text),
    _required("changes", sa.LargeBinary),
    _index("deploy_requests_deploy", "deploy_id", "target_id"),
)

deploys = _table(
    "deploys",
    _key("id", sa.Text),
    _required("target_id", Id),
    _required("status", sa.Text),
    _required("started_at", Time),
    sa.Column("finished_at", Time),
    _required("summary", sa.LargeBinary),
    sa.Column("run_id", sa.Text),
    _required("progress", sa.LargeBinary),
    sa.Column("due_at", Time),  # set while any of its outside calls is still to be made
    _index("deploys_target", "target_id", "started_at"),
    _index("deploys_due", "target_id", where="due_at IS NOT NULL"),
)

unwritten = _table(
    "unwritten",
    _key("target_id", Id),
    _key("digest", sa.Text),  # of the cause, which may be too long for a key
    _required("cause", sa.Text),
    _required("at", Time),
)

alerts = _table(
    "alerts",
    _id(),
    _required("site_id", Id),
    _required("event", sa.Text),
    _required("hook", sa.Integer),
    _required("total", sa.Integer),
    _required("listed", sa.LargeBinary),
    _required("due_at", Time),
    sa.Column("key", sa.Text),
    _required("failures", sa.Integer, "0"),
    sa.Column("error", sa.Text),
    _index("alerts_queue", "site_id", "event", "hook"),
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
