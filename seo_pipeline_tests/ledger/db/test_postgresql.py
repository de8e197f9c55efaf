"""What only PostgreSQL needs: rows sent as arrays, and statistics that keep up."""

import pytest
import sqlalchemy as sa

from seo_pipeline.ledger.db import schema
from seo_pipeline_tests.support.outcomes import town

pytestmark = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


@pytest.mark.parametrize(
    "rows",
    [
        [(1, 0.5, "a", None, b"\0'\\")] * 3,
        [(1, 2, "100% {x}", 2**62, None), (1, 2.5, "'; NULL", None, b""), (1, 2, "NULL", -1, b"%")],
    ],
)
def test_rows_arrive_as_given_and_in_order(driver, rows):
    events, names = schema.events, ["site_id", "at", "kind", "page_id", "detail"]
    with driver.ledger.write() as tx:
        tx.insert(events, names, rows)
        assert tx.rows(sa.select(*(events.c[one] for one in names)).order_by(events.c.id)) == rows


def test_a_large_plan_leaves_statistics(project, driver):
    project.rows = [town(number) for number in range(600)]
    project.save()
    driver.plan()
    with driver.read() as tx:
        assert (
            tx.scalar(sa.text("SELECT reltuples FROM pg_class WHERE relname = 'seo_jobs'")) == 601
        )
