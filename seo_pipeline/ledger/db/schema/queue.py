"""The tables of jobs, and of the counts and events that are written as they move."""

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
    with_default,
)

IS_ELIGIBLE = sa.text("seo_jobs.status = 'eligible'")
IS_UNFINISHED = sa.text("seo_jobs.unfinished")
IS_ADMITTED = sa.text("seo_jobs.admitted")
IS_OF_LATER_VERSION = sa.text("seo_jobs.payload_version > 1")
WAITS_FOR_MODEL = sa.text("seo_jobs.waits_for = 'model'")

# A page has at most one unfinished job.
jobs = table(
    "jobs",
    serial_id(),
    *required(site_id=Id, page_id=Id, generation=Int, partition_id=Id, kind=Text, stage=Text),
    *required(status=Text),
    *required(unfinished=Bool),  # the page's latest job, and it has not succeeded
    *required(lane=Text, priority=BigInt, payload_version=Int),
    *optional(input_id=Id, revision_id=Id, previous_id=Id),
    with_default("attempts", Int, "0"),
    with_default("crashes", Int, "0"),
    *optional(lease=Text),
    *optional(worker=Text),  # the last lease, kept for the failure record
    *optional(publish_after=Time),
    with_default("admitted", Bool, "false"),
    with_default("overwrite", Bool, "false"),
    *optional(waits_for=Text, blocked_on=Id, recheck_at=Time, error_class=Text, errors=Bytes),
    *required(created_at=Time),
    *optional(ready_at=Time, reserved_at=Time, drafted_at=Time, validated_at=Time),
    *optional(finished_at=Time),
    index("jobs_generation", "page_id", "generation", unique=True),
    index("jobs_one_open", "page_id", where="unfinished", unique=True),
    index("jobs_unfinished", "site_id", "status", "recheck_at", where="unfinished"),
    index("jobs_blocked", "blocked_on", where="blocked_on IS NOT NULL"),
    index("jobs_later_version", "site_id", where="payload_version > 1"),
    index("jobs_model", "site_id", where="waits_for = 'model'"),
    index("jobs_admitted", "site_id", where="admitted"),
    index(
        "jobs_claim",
        *("site_id", "stage", "lane", sa.text("priority DESC"), "id", "partition_id"),
        where="status = 'eligible'",
    ),
)

# Each page's latest job, counted as it moves, so that nothing has to scan jobs to report.
tallies = table(
    "tallies",
    *primary_key(site_id=Id, partition_id=Id, stage=Text, status=Text),
    *required(n=BigInt),
)

# Eligible jobs by the second in which they became so. The first row gives the oldest one's age.
arrivals = table(
    "arrivals",
    *primary_key(site_id=Id, stage=Text, second=BigInt),
    *required(n=BigInt),
)

counters = table("counters", *primary_key(site_id=Id, name=Text), *required(n=sa.Double()))

# The history of pages and sites. Rows are only added, until retention prunes them.
events = table(
    "events",
    serial_id(),
    *required(site_id=Id, at=Time, kind=Text),
    *optional(page_id=Id, job_id=Id, stage=Text, revision_id=Id, request_id=Id, actor=Text),
    *optional(run_id=Text, detail=Bytes),
    index("events_page", "page_id", where="page_id IS NOT NULL"),
    index("events_site", "site_id", "id", where="page_id IS NULL"),
)
