"""Sources that are URLs or queries are looked at by runs, and never in a sensor's tick."""

from unittest.mock import patch

import pytest

from seo_pipeline import sources
from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline.orchestration import names
from seo_pipeline_tests.support.table_server import TableServer
from seo_pipeline_tests.support.tables import FORMS


@pytest.fixture
def later(monkeypatch):
    return lambda seconds: monkeypatch.setattr(
        SYSTEM_CLOCK, "offset", SYSTEM_CLOCK.offset + seconds
    )


@pytest.fixture
def servers(bench, project, monkeypatch):
    """Towns are polled every ten minutes, and regions every hour."""
    body = (project.directory / "towns.csv").read_bytes()
    with TableServer(body) as towns, TableServer(body) as regions:
        for name, server, poll in (("town", towns, "10m"), ("region", regions, "1h")):
            monkeypatch.setenv(name.upper(), server.url)
            project.config["page_types"][name]["source"] = {"url_env": name.upper(), "poll": poll}
        project.save()
        bench.reload()
        bench.settle()
        yield towns, regions


@pytest.mark.slow
def test_each_source_is_polled_at_its_own_interval(bench, servers, later):
    towns, regions = servers
    later(590)
    assert bench.settle() == []
    later(20)
    (request,) = bench.tick("plan").run_requests
    assert (towns.answers, regions.answers) == ([200], [200])
    result = bench.carry_out(request)
    assert (towns.answers, regions.answers) == ([200, 304], [200])
    assert names.FOUND_NOTHING_TAG in bench.instance.get_run_by_id(result.run_id).tags
    assert bench.shown.said("sources/TOWN")["changed"] == 0
    assert bench.settle() == []

    towns.body = towns.body.replace(b"1005", b"777")
    later(610)
    assert bench.settle() == ["towns_poll", "towns_pages", "towns_deploy"]
    assert bench.shown.lines("deploy")["town/5"]["changed"] == "population: 1005 → 777"
    assert (bench.shown.not_fresh(), bench.settle()) == ({}, [])


@pytest.mark.slow
def test_a_source_that_is_down_fails_a_check_until_a_poll_reads_it(bench, project, servers, later):
    towns, _ = servers
    towns.status = 503
    project.write("templates/town.html", "<h1>{{ row.name }}!</h1>")
    assert not bench.carry_out(*bench.tick_when_quiet().run_requests).success
    assert "HTTP 503" in bench.tick("plan").skip_message
    later(610)
    assert not bench.carry_out(*bench.tick("plan").run_requests).success
    assert bench.settle() == []
    assert bench.shown.failed_checks() == {"plan/input_readable"}

    towns.status = 200
    later(610)
    assert bench.settle() == ["towns_poll", "towns_pages", "towns_deploy"]
    assert bench.shown.lines("deploy")["town/5"]["changed"] == "template templates/town.html"
    assert (bench.shown.failed_checks(), bench.settle()) == (set(), [])


def test_a_failed_read_does_not_wait_for_a_long_poll(bench, project, servers, later):
    _, regions = servers
    project.config["page_types"]["town"]["source"]["poll"] = "1d"
    project.save()
    regions.status = 503
    assert not bench.carry_out(*bench.tick_when_quiet().run_requests).success
    regions.status = 200
    later(910)
    assert bench.settle()[0] == "towns_poll"
    assert bench.shown.failed_checks() == set()


@pytest.mark.slow
@pytest.mark.parametrize("asset", [None, "warehouse/towns"])
def test_a_query_is_polled_by_a_run_unless_it_has_an_asset(bench, project, later, asset):
    header, rows = list(project.rows[0]), [list(row.values()) for row in project.rows]
    project.config["page_types"]["town"]["source"] = FORMS["sql"](
        project.directory, header, rows
    ) | {"asset": asset}
    project.save()
    bench.reload()
    bench.settle()
    rows[4][3] = 777
    FORMS["sql"](project.directory, header, rows)
    later(61)
    with patch.object(sources, "query_version", side_effect=AssertionError("a tick ran the query")):
        requests = bench.tick("plan").run_requests
        bench.cursors.clear()
        bench.tick_when_quiet()
    assert [request.job_name for request in requests] == ([] if asset else ["towns_poll"])
    for request in requests:
        assert bench.carry_out(request).success
        assert list(bench.shown.lines("plan", "town/Region 2")) == ["town/5"]


def test_a_table_that_a_query_reads_is_polled(bench, project, later):
    with TableServer(b"id,mayor\n5,Ann\n") as mayors:
        project.config["tables"] = {"towns": "towns.csv", "mayors": {"url": mayors.url}}
        query = "FROM towns LEFT JOIN mayors USING (id)"
        project.config["page_types"]["town"]["source"] = {"query": query}
        project.write("templates/town.html", "<h1>{{ row.mayor }}</h1>")
        project.save()
        bench.reload()
        assert bench.carry_out(*bench.tick_when_quiet().run_requests).success
        mayors.body = mayors.body.replace(b"Ann", b"Bob")
        assert not bench.tick("plan").run_requests
        later(301)
        (request,) = bench.tick("plan").run_requests
        assert request.tags[names.POLL_TAG] == "table:mayors"
        result = bench.carry_out(request)
    assert result.success
    assert names.FOUND_NOTHING_TAG not in bench.instance.get_run_by_id(result.run_id).tags
