"""`search sync`, killed inside and after its transactions: each one in the full form.

Each day must be wholly old or wholly new, and the next sync must leave exact figures.
"""

import signal
from contextlib import contextmanager
from importlib import import_module
from itertools import count

import pytest
import sqlalchemy as sa

from seo_pipeline.ledger.db import schema
from seo_pipeline_tests.chaos import points
from seo_pipeline_tests.chaos.forks import die
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.figures import figures_of
from seo_pipeline_tests.support.warehouse import COLUMNS, OTHER, TOWN, ago, export, stored

pytestmark = pytest.mark.slow


def sync_until(project, moment):
    moments = count()

    def reach():
        if next(moments) == moment:
            die()

    @contextmanager
    def write(original, *arguments, **options):
        with original(*arguments, **options) as tx:
            yield tx
            reach()
        reach()

    points.around("stages.worker:Worker.write", write)
    assert command(project, "search", "sync").code == 0


def by_day(rows):
    return {day: [row for row in rows if row[0] == day] for day, *_ in rows}


def test_a_kill_loses_and_doubles_nothing(project, driver, forks, full_form, struck):
    """Each round rewrites the days and brings a new day and URL, so that it has all to do."""
    project.config |= {"queue": {"lease": "1h"}, "search": {"retention": "56d"}}
    earlier = range(101, 156)  # with a gap in the days, no total would be known
    export(
        project, [(ago(n), url, 1, 9, 2.0) for n in earlier for url in (TOWN, OTHER, f"{TOWN}x/")]
    )
    driver.plan()
    assert command(project, "search", "sync").code == 0
    forks.warm_up("search", lambda: (import_module, "seo_pipeline.stages.search.bulk"))
    days = 8 if full_form else 1
    for turn, moment in enumerate(count(step=1 if full_form else 3)):
        last, clicks = 100 - turn, turn + 1
        ages = [*range(last, last + days + 1), last + 55]  # the next round's retention drops one
        urls = TOWN, OTHER, f"{TOWN}{moment}/"
        rows = sorted((ago(age), url, clicks, 500, 2.0) for age in ages for url in urls)
        export(project, [(*row, f"query {moment}") for row in rows], f"{COLUMNS}, query")
        old, new = by_day(stored(driver)), by_day(rows)

        code = forks.run(sync_until, project, moment)
        assert code in (0, -signal.SIGKILL)
        found = by_day(stored(driver))
        for day in (day for day in old | new | found if day >= ago(last + 55)):
            assert found.get(day) in (old.get(day), new.get(day, old.get(day))), moment

        assert command(project, "search", "sync").code == 0
        kept = {day: own for day, own in old.items() if day >= ago(last + 55)} | new
        assert by_day(stored(driver)) == kept, moment
        recent = [r for own in kept.values() for r in own if r[1] == TOWN and r[0] > ago(last + 28)]
        town = figures_of(driver, "town/1")
        assert town.clicks == sum(row[2] for row in recent), moment
        assert town.queries == [(f"query {moment}", clicks * (days + 1), 500 * (days + 1), 2)]
        with driver.read() as tx:
            assert tx.scalars(sa.select(schema.search_days.c.urls)) == [len(urls)] * len(kept)
        if code == 0:
            break
        struck()
    assert moment >= 18
