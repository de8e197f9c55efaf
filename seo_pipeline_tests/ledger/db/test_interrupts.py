"""A transaction that is cut short in the middle of a query keeps no writer waiting."""

from contextlib import suppress

import pytest
import sqlalchemy as sa

from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.db import engine
from seo_pipeline.ledger.db.schema import inputs

ROWS = [(n, 0, n, b"", None) for n in range(5)]


@pytest.fixture
def ledger(driver, monkeypatch):
    monkeypatch.setattr(engine, "_LOCK_WAIT", 0.2)
    with Ledger(driver.ledger.url, pool_size=1) as ledger:
        with ledger.write() as tx:
            tx.insert(inputs, inputs.c.keys(), ROWS)
        yield ledger


def assert_another_and_then_it_can_write(ledger):
    with Ledger(ledger.url) as other:
        for writer in (other, ledger):
            with writer.write() as tx:
                assert tx.execute(inputs.update().values(plan_id=inputs.c.plan_id + 1)) == len(ROWS)


@pytest.mark.parametrize("is_raised", [False, True])
def test_rows_that_were_never_fetched(ledger, is_raised):
    with suppress(KeyboardInterrupt), ledger.read() as tx:
        unread = tx.stream(sa.select(inputs))
        if is_raised:
            raise KeyboardInterrupt
    assert_another_and_then_it_can_write(ledger)
    del unread


def test_a_signal_that_arrives_during_a_writers_query(ledger):
    def interrupt(cursor, statement, parameters, context):
        cursor.execute(statement, parameters)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as still_alive, ledger.write() as tx:
        sa.event.listen(ledger.engine, "do_execute", interrupt)
        tx.rows(sa.select(inputs))
    sa.event.remove(ledger.engine, "do_execute", interrupt)
    assert_another_and_then_it_can_write(ledger)
    del still_alive
