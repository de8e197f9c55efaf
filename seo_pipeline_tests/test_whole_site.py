"""One site that uses the features together, from an installed wheel, with real servers."""

import json
import os
from contextlib import closing

import httpx2
import pytest

from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.outcomes import html, listed, writes, written_since
from seo_pipeline_tests.support.stack import Stack
from seo_pipeline_tests.support.web_servers import serving
from seo_pipeline_tests.support.whole_site import country_pages, whole_site

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]

STAGING = "--env", "staging"
STAGING_URL = "https://staging.atlas.example"
INNSBRUCK = "/de/oesterreich/innsbruck-airport/"
GRAZ = "/austria/graz-airport/"
BREMEN = "/germany/bremen-hans-koschnick-airport/"


@pytest.fixture
def site(installed_wheel, outside_the_checkout, bucket, tmp_path):
    with whole_site(tmp_path / "atlas") as site:
        site.program = [installed_wheel]
        site.config["environments"]["staging"]["destination"] = bucket.settings
        site.config["schedules"] = dict.fromkeys(["refresh", "audit", "search"], False)
        site.save()
        yield site


def cli(site, *words):
    done = site.cli(*words, "--json")
    assert done.returncode == 0, done
    report = json.loads(done.stdout)
    return report["sites"]["atlas"] if "sites" in report else report


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_site_goes_from_staging_to_production_and_is_kept_true(
    site, database_url, bucket, tmp_path
):
    review_in_staging(site, bucket, tmp_path / "staged")
    with closing(Stack(site)) as stack:
        stack.start(site.program)
        publish_from_dagster(site, stack)
        follow_the_table_and_the_figures(site, stack)
        stack.process.terminate()
        assert stack.process.wait() == 0
        assert "Traceback" not in stack.log.read_text()
    ask_nginx(site)
    roll_back_and_move_to_sqlite(site, tmp_path / "atlas.ledger")


def review_in_staging(site, bucket, copy):
    first = cli(site, "run", *STAGING)
    assert first["jobs"] == {"succeeded": 4, "ready_for_review": 13, "pending": 112}
    assert len(site.model.calls) == 125

    cli(site, "review", "approve", *country_pages("country/LU@de"), *STAGING)
    cli(site, "review", "reject", "country/LU@de", "--reason", "Too vague", *STAGING)
    answer = "guide.faq.0.answer=Per **Bahn**."
    cli(site, "review", "edit", "airport/LOWI@de", "--section", answer, *STAGING)
    assert cli(site, "run", *STAGING)["jobs"] == {"succeeded": 127, "canceled": 1, "pending": 1}
    bucket.download(copy)
    assert crawl.dangling(copy, STAGING_URL) == []
    page = (copy / INNSBRUCK.strip("/") / "index.html").read_text()
    assert 'content="noindex"' in page and "Per <strong>Bahn</strong>." in page
    assert not (copy / "de/luxemburg").exists()
    assert "/austria/vienna-international-airport/" in (copy / "airport/vie.php").read_text()


def settle(stack, what, condition):
    """Wait until it holds, with no run under way and nothing left for one to do."""
    stack.wait(what, condition, every=1)
    metrics = f"http://127.0.0.1:{stack.console_port}/metrics"

    def is_done():
        if stack.driver.statuses().keys() & {"eligible", "reserved", "running"}:
            return False
        if not stack.is_idle():
            return False
        return (
            'awaiting_deploy_pages{site="atlas"} 0'
            in httpx2.get(metrics, trust_env=False, timeout=60).text
        )

    stack.wait(f"the deploy of {what}", is_done, every=1)


def publish_from_dagster(site, stack):
    """Production takes staging's text and approvals, but not its rejection or its edit."""
    jobs = {"succeeded": 127, "ready_for_review": 1, "pending": 1}
    settle(
        stack,
        "the first pages",
        lambda: stack.runs("atlas_deploy") and stack.driver.statuses() == jobs,
    )
    assert len(site.model.calls) == 125
    assert crawl.problems(site.public, site.base_url) == []

    page = html(site, INNSBRUCK)
    assert "Per <strong>Bahn" not in page
    assert "<dt>Höhe</dt><dd>1.907 ft</dd>" in page
    assert "<dt>Rang (Österreich)</dt><dd>6</dd>" in page
    assert '<a href="/de/deutschland/memmingen-allgau-airport/">' in page  # one of the nearest
    assert 'hreflang="en" href="https://atlas.example/austria/innsbruck-airport/"' in page
    assert page.count('"Question"') == page.count("<h2>") - 1 >= 2
    assert "hreflang=" not in html(site, "/denmark/billund-airport/")


def follow_the_table_and_the_figures(site, stack):
    before = listed(site)
    site.model.calls.clear()
    site.change_airports()
    site.write_figures()
    assert stack.finish(stack.launch("atlas_search", {})).is_success  # a plan follows by itself
    settle(stack, "the changes", lambda: "noindex" in html(site, GRAZ))

    assert crawl.problems(site.public, site.base_url) == []
    assert "1.911 ft" in html(site, INNSBRUCK)
    now = listed(site)
    assert before.keys() - now.keys() > {GRAZ, "/germany/bremen-airport/"} and BREMEN in now
    assert now["/belgium/liege-airport/"] == before["/belgium/liege-airport/"]
    linz, *bremen = sorted((call.prompt for call in site.model.calls), reverse=True)
    assert ("Linz" in linz, "by: parking" in linz) == (True, True)
    assert ["Koschnick" in prompt for prompt in bremen] == [True, True]

    report = cli(site, "search", "report")
    assert [page["page"] for page in report["kept_out"]["pages"]] == ["airport/LOWG"]
    assert [url["url"] for url in report["unmatched"]["urls"]] == ["https://atlas.example/lost/"]


def ask_nginx(site):
    with serving("nginx", site.public) as nginx:
        for old, new in {
            "/wien.html": "/de/oesterreich/vienna-international-airport/",
            "/alps/": "/switzerland/",
            "/airport/bre.php": BREMEN,
            "/germany/bremen-airport/": BREMEN,
            "/de/deutschland/mannheim-city-airport/": "/de/deutschland/",
        }.items():
            assert nginx.get(old)[:2] == (301, new)
            assert nginx.get(new).status == 200
        lost = nginx.get("/de/nirgends/")
        assert (lost.status, '<html lang="de"' in lost.text) == (404, True)


def roll_back_and_move_to_sqlite(site, backup):
    site.model.calls.clear()
    cli(site, "rollback", "airport/LOWI@de")
    assert "1.907 ft" in html(site, INNSBRUCK)

    files = writes(site)
    cli(site, "ledger", "backup", backup)
    del os.environ["SEO_PIPELINE_DATABASE_URL"]
    cli(site, "ledger", "restore", backup)
    cli(site, "run")
    assert (written_since(site, files) - {crawl.OWNER}, site.model.calls) == (set(), [])
    cli(site, "audit")
