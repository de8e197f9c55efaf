"""Inputs and revisions that are stored with a dictionary."""

import pytest
import sqlalchemy as sa

from seo_pipeline.ledger.db import compression, schema
from seo_pipeline.operations.retention import prune_if_due
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.outcomes import html, on_sqlite, publish, town

DAY = 86400


def stored(driver, column):
    with driver.read() as tx:
        return tx.scalars(sa.select(column))


@on_sqlite
def test_like_pages_take_a_fraction_of_their_size(project, driver):
    project.rows = [town(number) for number in range(compression.FEWEST_DOCUMENTS)]
    fixed = " ".join(f"word{number * number}" for number in range(300))
    project.write("templates/town.html", f"<h1>{{{{ row.name }}}}</h1><p>{fixed}</p>")
    publish(project, driver)
    assert fixed in html(project, "/region-1/town-7/")
    columns = schema.revisions.c.content, schema.dictionaries.c.data
    size = sum(len(data) for column in columns for data in stored(driver, column))
    assert size < len(fixed) * len(project.rows) / 10


@pytest.mark.slow
def test_a_dictionary_lasts_as_long_as_a_document_needs_it(project, driver, monkeypatch, tmp_path):
    monkeypatch.setattr(compression, "FEWEST_DOCUMENTS", 2)
    project.write("templates/region.html", "<h1>{{ row.region }}</h1>{{ rows[0].population }}")
    made = set()
    for population in range(4):
        for row in project.rows:
            row["population"] = population
        driver.pass_time(50 * DAY)
        publish(project, driver)
        made.update(stored(driver, schema.dictionaries.c.id))
        prune_if_due(driver.worker())
    tables = schema.inputs, schema.revisions
    used = {found for table in tables for found in stored(driver, table.c.dictionary_id)} - {None}
    assert set(stored(driver, schema.dictionaries.c.id)) == used < made

    assert command(project, "ledger", "backup", tmp_path / "backup").code == 0
    assert command(project, "ledger", "restore", tmp_path / "backup", "--replace").code == 0
    project.config["title"] = "Another Guide"
    publish(project, driver)
    assert "Another Guide" in (page := html(project, "/region-1/town-1/")) and "home to 3" in page


@on_sqlite
@pytest.mark.parametrize("sizes", [[0] * 100, [300_000] * 100, [5] * 999 + [2_000_000]])
def test_documents_of_any_size_come_back(driver, sizes):
    documents = [(b"%d," % number * size)[:size] for number, size in enumerate(sizes)]
    with driver.ledger.write() as tx:
        dictionary_id, packed = compression.compress(tx, documents)
        rows = [
            (None, b"plain"),
            (dictionary_id, b"damaged"),
            *((dictionary_id, data) for data in packed),
        ]
        assert compression.decompress(tx, rows) == [b"plain", b"damaged", *documents]
