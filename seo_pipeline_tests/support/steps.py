"""Acting as one worker, step by step, so that a test decides what happens in between."""

import os
from collections import Counter
from contextlib import contextmanager
from unittest.mock import patch

import sqlalchemy as sa

from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.control import controls, leases
from seo_pipeline.ledger.db import schema as tables
from seo_pipeline.ledger.history import job_records
from seo_pipeline.ledger.outputs import publications
from seo_pipeline.ledger.queue import claims, counts, flow, jobs
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations.phrases import reason

DAY = 86400
PAST_THE_LEASE = 61


class Killed(SystemExit):
    """Leaves a worker's jobs in its hand, as its death would."""


def write(driver):
    return driver.ledger.write(driver.worker().site_name)


def take_lease(driver, term=60):
    """A lease that nothing renews."""
    with driver.ledger.write() as tx:
        return leases.take(tx, f"test:{os.urandom(4).hex()}", term)


def claim(driver, lease, stage=Stage.DRAFT, limit=500, scope=None):
    with write(driver) as tx:
        return claims.claim(tx, lease, stage, scope or Scope(), limit)


def town(project, number):
    return next(row for row in project.rows if row["id"] == str(number))


def set_column(project, column, values, default=""):
    """Give a column its values by town number."""
    for row in project.rows:
        row[column] = values.get(int(row["id"]), default)


def configure_towns(project, **settings):
    project.config["page_types"]["town"].update(settings)
    project.save()


def without_regions(project):
    del project.config["page_types"]["region"]
    del project.config["page_types"]["town"]["parent"]
    configure_towns(project, url="/{{ row.name | slug }}/")


def text_of(driver, project, name):
    return (project.public / driver.page(name).path.strip("/") / "index.html").read_text()


def published(driver):
    with driver.read() as tx:
        live = publications.page_ids(tx, tx.site.target_id)
        return {page.name for page in pages.by_id(tx, live).values()}


def published_towns(driver):
    return {int(name[5:]) for name in published(driver) if name.startswith("town/")}


def publication_order(driver):
    events = tables.events
    query = sa.select(tables.pages.c.type + "/" + tables.pages.c.key).join_from(
        events, tables.pages, tables.pages.c.id == events.c.page_id
    )
    with driver.read() as tx:
        return tx.scalars(query.where(events.c.kind == "published").order_by(events.c.id))


def why(driver, name):
    page = driver.page(name)
    with driver.read() as tx:
        return reason(job_records.latest_record(tx, page.id), controls.mode(tx))


def assert_tallies_match_a_recount(tx):
    columns = tables.jobs.c.partition_id, tables.jobs.c.stage, tables.jobs.c.status
    latest = sa.select(*columns).select_from(jobs.LATEST).where(tables.jobs.c.site_id == tx.site.id)
    tallied = {
        (partition, *key): n
        for partition, tally in counts.by_partition(tx).items()
        for key, n in tally.items()
    }
    assert tallied == Counter(map(tuple, tx.rows(latest)))
    waits = tx.scalars(latest.with_only_columns(tables.jobs.c.waits_for))
    assert flow.waits(tx) == Counter(filter(None, waits))


@contextmanager
def interrupting(owner, name, *, before=None, after=None, when=lambda *args: True):
    """Run an action around the first call of a function that `when` accepts."""
    real, waiting = getattr(owner, name), [True]

    def call(*args, **kwargs):
        if not (waiting and when(*args)):
            return real(*args, **kwargs)
        waiting.clear()
        if before:
            before()
        result = real(*args, **kwargs)
        if after:
            after()
        return result

    with patch.object(owner, name, call):
        yield
    assert not waiting, f"{name} was never called"


def die():
    raise Killed


def writes(path):
    """For `interrupting` a destination's `put`."""
    return lambda _, documents: any(document.path == path for document in documents)
