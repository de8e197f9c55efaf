"""The product inside a team's own code location and instance."""

import subprocess
import sys
from contextlib import closing

import psycopg2
import pytest
import yaml
from dagster import (
    AssetKey,
    ConfigurableResource,
    DagsterRunStatus,
    Definitions,
    IOManager,
    asset,
    define_asset_job,
    in_process_executor,
    multiprocess_executor,
)

import seo_pipeline
from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline.orchestration import heartbeat
from seo_pipeline.orchestration.sensors import plan as plan_sensor
from seo_pipeline_tests.support import crawl

SITE = """
name: towns
title: Acme Guides
base_url: https://acme.example/guides
layout: layout.html
static: static
vars: {phone: 555 0100, labels: {referrers: Where we offer it}}
deploy: {max_wait: 0s, min_interval: 0s}
page_types:
  service:
    source: &offers
      database_url_env: WAREHOUSE_URL
      query: SELECT service, city, state, price FROM offers
      asset: warehouse/offers
    group_by: service
    url: "/{{ row.service | slug }}/"
    title: "{{ row.service }}"
    description: "{{ row.service }} in {{ rows | length }} cities."
    template: hub.html
    review: none
  city:
    source: *offers
    group_by: [city, state]
    url: "/{{ row.city | slug }}-{{ row.state | slug }}/"
    title: "{{ row.city }}, {{ row.state }}"
    description: "Services in {{ row.city }}, {{ row.state }}."
    template: hub.html
    review: none
  offer:
    source: *offers
    key: [service, city, state]
    parent: {type: city, column: [city, state]}
    refs:
      service: {type: service, column: service, wait: true}
    url: "{{ parent.url }}{{ row.service | slug }}/"
    title: "{{ row.service }} in {{ parent.title }}"
    description: "{{ row.service }} in {{ parent.title }} from ${{ row.price }}."
    template: offer.html
    review: none
"""
FILES = {
    "layout.html": """{% extends "seo-pipeline/layout.html" %}
        {% block head %}<link rel="stylesheet" href="/brand.css">{% endblock %}
        {% block menu %}<img src="/img/logo.svg" alt="Acme">{% endblock %}
        {% block footer %}<p>Call {{ site.vars.phone }}</p>{% endblock %}""",
    "hub.html": "<h1>{{ rows | length }} offers</h1>",
    "offer.html": """<h1>{{ row.service }} in {{ parent.title }}</h1>
        <p><a href="{{ refs.service.url }}">{{ row.service }}</a> from ${{ row.price }}.</p>""",
    "static/brand.css": ":root { --accent: teal }",
    "static/img/logo.svg": '<svg xmlns="http://www.w3.org/2000/svg"/>',
}
FOR_DAGSTER = ("build_definitions", "SeoPipelineComponent")
OFFERS = AssetKey(["warehouse", "offers"])


class Warehouse(ConfigurableResource):
    url: str

    def replace_offers(self, rows):
        with closing(psycopg2.connect(self.url)) as connection, connection:
            cursor = connection.cursor()
            cursor.execute("DROP TABLE IF EXISTS offers")
            cursor.execute("CREATE TABLE offers (service text, city text, state text, price int)")
            cursor.executemany("INSERT INTO offers VALUES (%s, %s, %s, %s)", rows)


class TheirStorage(IOManager):
    def handle_output(self, context, obj):
        raise AssertionError(f"{context.step_key} stored an output in the team's storage")

    def load_input(self, context):
        raise AssertionError("an input was loaded from the team's storage")


def merge_into_theirs(bench, fill, **resources):
    @asset(key=OFFERS, required_resource_keys=set(resources))
    def offers(context) -> None:
        fill(context)

    theirs = Definitions(
        assets=[offers],
        jobs=[define_asset_job("load", [offers])],
        resources={"io_manager": TheirStorage(), **resources},
        executor=multiprocess_executor,
    )
    ours = seo_pipeline.build_definitions(str(bench.project.directory))
    bench.definitions = Definitions.merge(theirs, ours)
    Definitions.validate_loadable(bench.definitions)


@pytest.fixture
def warehouse(postgres, monkeypatch):
    url = postgres.create_database()
    monkeypatch.setenv("WAREHOUSE_URL", url)
    yield Warehouse(url=url)
    postgres.drop_database(url)


@pytest.fixture
def guides(project, bench):
    project.config = yaml.safe_load(SITE)
    project.save()
    for name, text in FILES.items():
        project.write(name, text)
    return bench


@pytest.mark.slow
def test_a_branded_site_follows_the_table_that_another_asset_fills(project, guides, warehouse):
    cities = [("Portland", "OR"), ("Portland", "ME"), ("San José", "CA")]
    rows = [(service, *city, 90) for service in ("Plumbing", "Heat & air") for city in cities]
    merge_into_theirs(
        guides,
        lambda context: context.resources.warehouse.replace_offers(rows),
        warehouse=warehouse,
    )
    graph = guides.definitions.resolve_asset_graph()
    (source,) = graph.get(AssetKey(["towns", "plan"])).parent_keys
    assert graph.get(source).parent_keys == {OFFERS}

    def page(path):
        assert crawl.problems(project.public, project.base_url) == []
        return (project.public / path / "index.html").read_text()

    assert guides.execute("load").success
    guides.settle()
    assert len(crawl.sitemap_entries(project.public, project.base_url)) == 1 + 2 + 3 + 6
    offer = page("portland-me/plumbing")
    assert '<a href="/guides/plumbing/">Plumbing</a> from $90' in offer
    for brand in ('href="/guides/brand.css"', 'src="/guides/img/logo.svg"', "Call 555 0100"):
        assert brand in offer
    where = page("plumbing").partition("Where we offer it")[2]
    assert '<a href="/guides/san-jose-ca/plumbing/">Plumbing in San José, CA</a>' in where
    assert len(guides.instance.get_dynamic_partitions("towns_pages")) == 3

    rows[1] = ("Plumbing", "Portland", "ME", 120)
    warehouse.replace_offers(rows)
    assert guides.settle() == []
    assert guides.execute("load").success
    guides.settle()
    assert "from $120" in page("portland-me/plumbing")

    project.write("static/brand.css", ":root { --accent: plum }")
    assert guides.settle() == ["towns_plan", "towns_deploy"]
    assert "plum" in (project.public / "brand.css").read_text()
    assert guides.settle() == []


def test_a_file_is_read_once_its_asset_has_finished_with_it(project, bench):
    for page_type in project.config["page_types"].values():
        page_type["source"] = {"path": "towns.csv", "asset": "warehouse/offers"}
    project.save()
    said = []

    def fill(_context):
        project.write("templates/town.html", "<h1>{{ row.name }}</h1>")
        said.append(bench.tick_when_quiet().skip_message)

    merge_into_theirs(bench, fill)
    assert bench.carry_out(*bench.tick_when_quiet().run_requests).success
    with (project.directory / "towns.csv").open("a") as table:
        table.write("13,Town 13,Region 1,1,\n")
    assert not bench.tick_when_quiet().run_requests
    assert bench.execute("load").success
    assert said == ["Waiting for warehouse/offers to materialize."]
    assert bench.carry_out(*bench.tick("plan").run_requests).success
    assert bench.driver.page("town/13")


def test_a_query_that_failed_is_tried_again_unasked(guides, warehouse, monkeypatch):
    monkeypatch.setattr(plan_sensor, "RETRY_READS", 10**10)

    def next_turn():
        monkeypatch.setattr(SYSTEM_CLOCK, "offset", SYSTEM_CLOCK.offset + 10**10)
        return guides.tick("plan").run_requests

    assert not guides.carry_out(*guides.tick_when_quiet().run_requests).success
    warehouse.replace_offers([("Plumbing", "Salem", "OR", 90)])
    assert "offers" in guides.tick("plan").skip_message
    assert guides.carry_out(*next_turn()).success
    assert not guides.tick("plan").run_requests
    warehouse.replace_offers([("Plumbing", "Salem", "OR", 95)])
    assert not next_turn()


def test_each_team_keeps_its_executor_and_its_runs(bench):
    merge_into_theirs(bench, lambda _context: None)
    jobs = {job.name: job for job in bench.definitions.resolve_all_job_defs()}
    ours = [job for name, job in jobs.items() if name.startswith(("towns_", "seo_"))]
    assert {job.executor_def for job in ours} == {in_process_executor}
    assert jobs["load"].executor_def is multiprocess_executor

    bench.driver.plan()
    their_run, our_run = (
        bench.instance.create_run_for_job(job, status=DagsterRunStatus.STARTED, tags=job.tags)
        for job in (jobs["load"], jobs["towns_deploy"])
    )
    for run in (their_run, our_run):
        bench.instance.report_engine_event("Its last word.", run)
    bench.driver.pass_time(86400)
    assert heartbeat.reap(bench.instance, bench.driver.ledger) == [our_run.run_id]


def test_the_public_names_load_without_dagster():
    names = ", ".join(name for name in seo_pipeline.__all__ if name not in FOR_DAGSTER)
    code = f"import sys; from seo_pipeline import {names}; assert 'dagster' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert not hasattr(seo_pipeline, "absent")
