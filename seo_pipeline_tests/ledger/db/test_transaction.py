"""Batched statements, which each database spells in its own way."""

import sqlalchemy as sa

from seo_pipeline.ledger.db.schema import inputs


def test_a_batch_of_any_length_keeps_each_rows_values(driver):
    for count in (1, 2, 50, 123):
        # The first and last agree in a column that is not constant.
        rows = [(n, 7, n % (count - 1 or 1) or None, b"%d" % n, None) for n in range(count)]
        changed = [(n * 2, 8, n, row_number) for n, _, row_number, _, _ in rows[::2]]
        with driver.ledger.write() as tx:
            tx.upsert(inputs, inputs.c.keys(), rows)
            assert list(map(tuple, tx.rows(sa.select(inputs).order_by("id")))) == rows
            columns, keys = ["dictionary_id", "plan_id"], ["id", "row_number"]
            assert tx.update(inputs, columns, keys, [*changed, (0, 9, 0, -1)]) == len(changed)
            found = sa.select(inputs.c.dictionary_id, inputs.c.plan_id, inputs.c.id)
            found = found.add_columns(inputs.c.row_number).where(inputs.c.plan_id != 7)
            assert list(map(tuple, tx.rows(found.order_by("id")))) == changed
