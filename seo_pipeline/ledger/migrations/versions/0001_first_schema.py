"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
SortedText = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": sa.text(condition), "postgresql_where": sa.text(condition)}


def upgrade() -> None:
    op.create_table(
        "seo_sites",
        sa.Column("id", Id, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("plan_id", Id),
        sa.Column("snapshot", sa.Text()),
        sa.Column("target_id", Id),
        sa.Column("half_planned", sa.Boolean(), server_default=sa.text("(false)"), nullable=False),
        sa.Column("epoch", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("seo_sites_name", "seo_sites", ["name"], unique=True)
    op.create_table(
        "seo_snapshots",
        sa.Column("digest", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_table(
        "seo_plans",
        sa.Column("id", Id, nullable=False),
        sa.Column("site_id", Id, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("snapshot", sa.Text(), nullable=False),
        sa.Column("summary", sa.LargeBinary(), nullable=False),
        sa.Column("confirmed_by", sa.Text()),
        sa.Column("run_id", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("seo_plans_site", "seo_plans", ["site_id", "status", "at"])
    op.create_table(
        "seo_partitions",
        sa.Column("id", Id, nullable=False),
        sa.Column("site_id", Id, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("shard", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("seo_partitions_key", "seo_partitions", ["site_id", "key"], unique=True)
    op.create_table(
        "seo_pages",
        sa.Column("id", Id, nullable=False),
        sa.Column("site_id", Id, nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("partition_id", Id, nullable=False),
        sa.Column("parent_id", Id, nullable=False),
        sa.Column("path", sa.Text()),
        sa.Column("wanted_path", sa.Text()),
        sa.Column("priority", sa.BigInteger(), nullable=False),
        sa.Column("publish_group", sa.Text()),
        sa.Column("input_hash", sa.Text(), nullable=False),
        sa.Column("checks_hash", sa.Text(), nullable=False),
        sa.Column("generation", sa.Integer(), nullable=False),
        sa.Column("removed", sa.Boolean(), nullable=False),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "seo_pages_group",
        "seo_pages",
        ["publish_group", "site_id"],
        **_where("publish_group IS NOT NULL"),
    )
    op.create_index("seo_pages_key", "seo_pages", ["site_id", "type", "key"], unique=True)
    op.create_index("seo_pages_path", "seo_pages", ["path", "site_id"])
    op.create_table(
        "seo_refs",
        sa.Column("page_id", Id, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("to_page_id", Id, nullable=False),
        sa.Column("wait", sa.Boolean(), nullable=False),
        sa.Column("shown", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("page_id", "name"),
    )
    op.create_index("seo_refs_to", "seo_refs", ["to_page_id"])
    op.create_table(
        "seo_inputs",
        sa.Column("id", Id, autoincrement=False, nullable=False),
        sa.Column("plan_id", Id, nullable=False),
        sa.Column("row_number", sa.BigInteger()),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "seo_revisions",
        sa.Column("id", Id, nullable=False),
        sa.Column("page_id", Id, nullable=False),
        sa.Column("input_id", Id, nullable=False),
        sa.Column("snapshot", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("content_hash", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("seo_revisions_page", "seo_revisions", ["page_id"])
    op.create_table(
        "seo_jobs",
        sa.Column("id", Id, nullable=False),
        sa.Column("site_id", Id, nullable=False),
        sa.Column("page_id", Id, nullable=False),
        sa.Column("generation", sa.Integer(), nullable=False),
        sa.Column("partition_id", Id, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("unfinished", sa.Boolean(), nullable=False),
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("priority", sa.BigInteger(), nullable=False),
        sa.Column("payload_version", sa.Integer(), nullable=False),
        sa.Column("input_id", Id),
        sa.Column("revision_id", Id),
        sa.Column("previous_id", Id),
        sa.Column("attempts", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("crashes", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("lease", sa.Text()),
        sa.Column("worker", sa.Text()),
        sa.Column("publish_after", sa.Double()),
        sa.Column("admitted", sa.Boolean(), server_default=sa.text("(false)"), nullable=False),
        sa.Column("overwrite", sa.Boolean(), server_default=sa.text("(false)"), nullable=False),
        sa.Column("waits_for", sa.Text()),
        sa.Column("blocked_on", Id),
        sa.Column("recheck_at", sa.Double()),
        sa.Column("error_class", sa.Text()),
        sa.Column("errors", sa.LargeBinary()),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("ready_at", sa.Double()),
        sa.Column("reserved_at", sa.Double()),
        sa.Column("drafted_at", sa.Double()),
        sa.Column("validated_at", sa.Double()),
        sa.Column("finished_at", sa.Double()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("seo_jobs_admitted", "seo_jobs", ["site_id"], **_where("admitted"))
    op.create_index(
        "seo_jobs_blocked", "seo_jobs", ["blocked_on"], **_where("blocked_on IS NOT NULL")
    )
    op.create_index(
        "seo_jobs_claim",
        "seo_jobs",
        ["site_id", "stage", "lane", sa.literal_column("priority DESC"), "id", "partition_id"],
        **_where("status = 'eligible'"),
    )
    op.create_index("seo_jobs_generation", "seo_jobs", ["page_id", "generation"], unique=True)
    op.create_index(
        "seo_jobs_later_version", "seo_jobs", ["site_id"], **_where("payload_version > 1")
    )
    op.create_index("seo_jobs_model", "seo_jobs", ["site_id"], **_where("waits_for = 'model'"))
    op.create_index(
        "seo_jobs_one_open", "seo_jobs", ["page_id"], unique=True, **_where("unfinished")
    )
    op.create_index(
        "seo_jobs_unfinished",
        "seo_jobs",
        ["site_id", "status", "recheck_at"],
        **_where("unfinished"),
    )
    op.create_table(
        "seo_tallies",
        sa.Column("site_id", Id, autoincrement=False, nullable=False),
        sa.Column("partition_id", Id, autoincrement=False, nullable=False),
        sa.Column("stage", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("status", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("n", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("site_id", "partition_id", "stage", "status"),
    )
    op.create_table(
        "seo_arrivals",
        sa.Column("site_id", Id, autoincrement=False, nullable=False),
        sa.Column("stage", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("second", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("n", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("site_id", "stage", "second"),
    )
    op.create_table(
        "seo_counters",
        sa.Column("site_id", Id, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("n", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("site_id", "name"),
    )
    op.create_table(
        "seo_events",
        sa.Column("id", Id, nullable=False),
        sa.Column("site_id", Id, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("page_id", Id),
        sa.Column("job_id", Id),
        sa.Column("stage", sa.Text()),
        sa.Column("revision_id", Id),
        sa.Column("request_id", Id),
        sa.Column("actor", sa.Text()),
        sa.Column("run_id", sa.Text()),
        sa.Column("detail", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("seo_events_page", "seo_events", ["page_id"], **_where("page_id IS NOT NULL"))
    op.create_index("seo_events_site", "seo_events", ["site_id", "id"], **_where("page_id IS NULL"))
    op.create_table(
        "seo_findings",
        sa.Column("revision_id", Id, autoincrement=False, nullable=False),
        sa.Column("place", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("page_id", Id, nullable=False),
        sa.Column("check", sa.Text(), nullable=False),
        sa.Column("field", sa.Text(), nullable=False),
        sa.Column("severity", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("revision_id", "place"),
    )
    op.create_table(
        "seo_signatures",
        sa.Column("revision_id", Id, autoincrement=False, nullable=False),
        sa.Column("page_id", Id, nullable=False),
        sa.Column("title", sa.BigInteger()),
        sa.Column("description", sa.BigInteger()),
        sa.Column("sketch", sa.LargeBinary(), nullable=False),
        sa.Column("bands", sa.LargeBinary(), nullable=False),
        sa.Column("yields_to", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("revision_id"),
    )
    op.create_index("seo_signatures_page", "seo_signatures", ["page_id"])
    op.create_table(
        "seo_buckets",
        sa.Column("key", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("revision_id", Id, autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("key", "revision_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "seo_verdicts",
        sa.Column("page_id", Id, autoincrement=False, nullable=False),
        sa.Column("content_hash", sa.Text(), nullable=False),
        sa.Column("approved", sa.Boolean(), nullable=False),
        sa.Column("by", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("page_id"),
    )
    op.create_table(
        "seo_edits",
        sa.Column("page_id", Id, autoincrement=False, nullable=False),
        sa.Column("state", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("page_id"),
    )
    op.create_table(
        "seo_sections",
        sa.Column("key", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("text", sa.LargeBinary(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("expired", sa.Boolean(), nullable=False),
        sa.Column("note", sa.Text()),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "seo_page_sections",
        sa.Column("page_id", Id, autoincrement=False, nullable=False),
        sa.Column("key", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("page_id", "key"),
    )
    op.create_index("seo_page_sections_key", "seo_page_sections", ["key"])
    op.create_table(
        "seo_budgets",
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("state", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "seo_leases",
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("machine", sa.Text(), nullable=False),
        sa.Column("pid", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Text()),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("wanted", sa.Boolean(), server_default=sa.text("(false)"), nullable=False),
        sa.Column("activity", sa.Text()),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "seo_controls",
        sa.Column("scope", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("mode", sa.Text(), nullable=False),
        sa.Column("by", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("ramp_until", sa.Double()),
        sa.Column("hold_deploys", sa.Boolean(), nullable=False),
        sa.Column("canary", sa.Integer(), nullable=False),
        sa.Column("canary_pages", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("scope"),
    )
    op.create_table(
        "seo_pressure",
        sa.Column("site_id", Id, autoincrement=False, nullable=False),
        sa.Column("state", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("site_id"),
    )
    op.create_table(
        "seo_targets",
        sa.Column("id", Id, nullable=False),
        sa.Column("site_id", Id, nullable=False),
        sa.Column("identity", sa.Text(), nullable=False),
        sa.Column("look", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("seo_targets_identity", "seo_targets", ["site_id", "identity"], unique=True)
    op.create_table(
        "seo_publications",
        sa.Column("page_id", Id, autoincrement=False, nullable=False),
        sa.Column("target_id", Id, autoincrement=False, nullable=False),
        sa.Column("revision_id", Id, nullable=False),
        sa.Column("content_hash", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("key", SortedText, nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("noindex", sa.Boolean(), nullable=False),
        sa.Column("parent_id", Id, nullable=False),
        sa.Column("shard", sa.Text(), nullable=False),
        sa.Column("refs", sa.LargeBinary(), nullable=False),
        sa.Column("neighbours", sa.Text(), nullable=False),
        sa.Column("lastmod", sa.Double(), nullable=False),
        sa.Column("stale", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("page_id", "target_id"),
    )
    op.create_index(
        "seo_publications_parent", "seo_publications", ["parent_id", "target_id", "type", "key"]
    )
    op.create_index("seo_publications_shard", "seo_publications", ["shard", "target_id"])
    op.create_index(
        "seo_publications_stale", "seo_publications", ["target_id", "page_id"], **_where("stale")
    )
    op.create_table(
        "seo_links",
        sa.Column("page_id", Id, autoincrement=False, nullable=False),
        sa.Column("target_id", Id, autoincrement=False, nullable=False),
        sa.Column("to", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("page_id", "target_id", "to"),
    )
    op.create_index("seo_links_to", "seo_links", ["to", "target_id"])
    op.create_table(
        "seo_objects",
        sa.Column("path", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("target_id", Id, autoincrement=False, nullable=False),
        sa.Column("page_id", Id, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("receipt", sa.Text()),
        sa.PrimaryKeyConstraint("path", "target_id"),
    )
    op.create_index(
        "seo_objects_doomed", "seo_objects", ["target_id"], **_where("state = 'doomed'")
    )
    op.create_index("seo_objects_page", "seo_objects", ["page_id", "target_id", "kind"])
    op.create_index(
        "seo_objects_redirects", "seo_objects", ["target_id"], **_where("kind = 'redirect'")
    )
    op.create_table(
        "seo_intents",
        sa.Column("id", Id, nullable=False),
        sa.Column("target_id", Id, nullable=False),
        sa.Column("entries", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "seo_marks",
        sa.Column("target_id", Id, autoincrement=False, nullable=False),
        sa.Column("kind", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("target_id", "kind", "name"),
    )
    op.create_table(
        "seo_deploy_requests",
        sa.Column("id", Id, nullable=False),
        sa.Column("target_id", Id, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("pages", sa.Integer(), nullable=False),
        sa.Column("deploy_id", sa.Text()),
        sa.Column("changes", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("seo_deploy_requests_deploy", "seo_deploy_requests", ["deploy_id", "target_id"])
    op.create_table(
        "seo_deploys",
        sa.Column("id", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("target_id", Id, nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("finished_at", sa.Double()),
        sa.Column("summary", sa.LargeBinary(), nullable=False),
        sa.Column("run_id", sa.Text()),
        sa.Column("progress", sa.LargeBinary(), nullable=False),
        sa.Column("due_at", sa.Double()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("seo_deploys_due", "seo_deploys", ["target_id"], **_where("due_at IS NOT NULL"))
    op.create_index("seo_deploys_target", "seo_deploys", ["target_id", "started_at"])
    op.create_table(
        "seo_unwritten",
        sa.Column("target_id", Id, autoincrement=False, nullable=False),
        sa.Column("digest", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("target_id", "digest"),
    )
    op.create_table(
        "seo_alerts",
        sa.Column("id", Id, nullable=False),
        sa.Column("site_id", Id, nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("hook", sa.Integer(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.Column("listed", sa.LargeBinary(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.Column("key", sa.Text()),
        sa.Column("failures", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("error", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("seo_alerts_queue", "seo_alerts", ["site_id", "event", "hook"])
