"""`search import`."""

import os
from datetime import date, timedelta

from seo_pipeline.domain.search import day_of
from seo_pipeline.ledger.signals import traffic
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.figures import figures_of
from seo_pipeline_tests.support.outcomes import on_sqlite, publish
from seo_pipeline_tests.support.search_files import MEASURES, QUERIES, chart, zipped

PAGES = f"""Top pages,{MEASURES}
https://towns.example/region-1/town-1/,100,1000,10%,4
https://towns.example/region-1/town-1/#map,12,1000,1.2%,6
https://towns.example/gone/,3,30,10%,9
https://shop.towns.example/,50,60,83.33%,1
"""


def stored(driver):
    with driver.read() as tx:
        days = traffic.days(tx)
    return min(days), max(days), round(sum(day.clicks for day in days.values()))


def test_importing_again_never_doubles(project, driver):
    del project.rows[2:]
    publish(project, driver)
    file = project.write("Pages.csv", PAGES)
    os.utime(file, (1741521600, 1741521600))
    assert day_of(file.stat().st_mtime) == date(2025, 3, 9)

    first = command(project, "search", "import", file)
    assert first.code == 0 and "1 page, 2025-02-08 to 2025-03-07" in first.out
    assert "assumed" in first.out and "https://towns.example/gone/  clicks 3" in first.out
    assert figures_of(driver, "town/1")[:4] == (112, 2000, 5, None)
    assert figures_of(driver, "town/2")[:2] == (None, None)

    file.touch()
    site = command(project, "search", "import", file, "--json").site
    assert (site["clicks"], site["outside_urls"], site["days_from"]) == (115, 1, "assumed")
    assert site["unmatched"] == [
        {"url": "https://towns.example/gone/", "clicks": 3, "impressions": 30}
    ]
    assert stored(driver) == (date(2025, 2, 8), date(2025, 3, 7), 165)

    assert "moved" in command(project, "search", "import", file, "--ending", "2025-02-28").out
    assert stored(driver) == (date(2025, 2, 1), date(2025, 2, 28), 165)
    assert figures_of(driver, "town/1")[:4] == (112, 2000, 5, None)


@on_sqlite
def test_the_days_that_it_covers_and_the_files_that_store_nothing(project, driver):
    def refusal(file, *options):
        result = command(project, "search", "import", file, *options)
        assert result.code == 2
        return result.err

    del project.rows[2:]
    file = project.write("towns.example-Performance-on-Search-2025-01-30.csv", PAGES)
    assert "not been run" in refusal(file)
    publish(project, driver)
    assert "another site's" in refusal(project.write("a.csv", PAGES.replace("towns.", "b.")))
    assert "no table of pages" in refusal(project.write("a.csv", QUERIES))
    assert "does not exist" in refusal(project.directory / "none.zip")
    assert "in the future" in refusal(file, "--ending", "2999-01-01")
    assert "not a date" in refusal(file, "--ending", "01/02/2025")
    with driver.read() as tx:
        assert not traffic.days(tx)

    assert command(project, "search", "import", file, "--json").site["last_day"] == "2025-01-28"
    last = date(2025, 3, 9)
    dated = zipped(project.directory / "a.zip", {"Pages.csv": PAGES, "Chart.csv": chart(last, 56)})
    result = command(project, "search", "import", dated, "--ending", "2025-01-01")
    assert "--ending was not used" in result.out
    assert stored(driver) == (last - timedelta(55), last, 165)
    assert figures_of(driver, "town/1")[:5] == (56, 1000, 5, 56, 1000)
