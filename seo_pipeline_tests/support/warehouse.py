"""A bulk export in a SQLite file, as a site's `search.source`."""

import os
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from seo_pipeline.ledger.db import schema

COLUMNS = "date, url, clicks, impressions, position"
TOWN, OTHER = (f"https://towns.example/region-{n}/town-{n}/" for n in (1, 2))
_TODAY = datetime.now(UTC).date()


def ago(days):
    return str(_TODAY - timedelta(days))


def export(project, rows, columns=COLUMNS):
    """Replace the export's rows, and make it the site's source."""
    file = project.directory.parent / "warehouse.db"
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.executescript(f"DROP TABLE IF EXISTS export; CREATE TABLE export ({columns})")
        slots = ", ".join("?" for _ in columns.split(","))
        connection.executemany(f"INSERT INTO export VALUES ({slots})", rows)
    os.environ["WAREHOUSE_URL"] = f"sqlite:///{file}"
    source = {"database_url_env": "WAREHOUSE_URL", "query": "SELECT * FROM export"}
    if project.config.setdefault("search", {}).get("source") != source:
        project.config["search"]["source"] = source
        project.save()


def stored(driver):
    """Return all the traffic in the ledger, as the export's rows."""
    traffic, urls = schema.search_traffic.c, schema.search_urls.c
    query = sa.select(traffic.day, urls.url, traffic.clicks, traffic.impressions, traffic.position)
    with driver.read() as tx:
        rows = tx.rows(query.join(schema.search_urls, urls.id == traffic.url_id))
    return sorted(
        (str(_TODAY.fromordinal(day)), f"https://towns.example{url}", *amounts)
        for day, url, *amounts in rows
    )
