"""Each extension point is as small as the manual says, and compute needs no ledger."""

import re
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest

import seo_pipeline
from seo_pipeline.config.destinations import KINDS
from seo_pipeline.config.json_schema import site_schema
from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger.catalog import revisions
from seo_pipeline.ledger.db import counters
from seo_pipeline.ledger.outputs import publications, relations
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.queue import jobs
from seo_pipeline.stages import maintenance
from seo_pipeline.stages.draft import compute as draft
from seo_pipeline.stages.publish import compute as publish
from seo_pipeline.stages.publish.batch import load_pages
from seo_pipeline.stages.validate import compute as validate
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.steps import text_of

LAYOUT = """{% extends "seo-pipeline/layout.html" %}
{% block footer %}{% for link in featured | default([]) %}
<a class="featured" href="{{ link.url }}">{{ link.title }}</a>{% endfor %}{% endblock %}"""
TASK = """
from seo_pipeline.stages.maintenance.task import Task

class Greeter(Task):
    def is_due(self, tx):
        return True

    def run(self, tx):
        tx.metrics.add("greetings")
"""
SHELF = """
from typing import Literal

from seo_pipeline.config.destinations import DestinationSettings
from seo_pipeline.destinations.directory import DirectoryDestination

class ShelfSettings(DestinationSettings):
    kind: Literal["shelf"]
    height: int

    def identity(self):
        return f"shelf:{self.height}"

    def open(self, site_directory, clock):
        return DirectoryDestination(site_directory / f"shelf-{self.height}")
"""


def test_a_new_destination_is_one_module_and_its_registration(project, driver, monkeypatch):
    project.write("modules/shelves.py", SHELF)
    monkeypatch.syspath_prepend(project.directory / "modules")
    monkeypatch.setitem(KINDS, "shelf", "shelves:ShelfSettings")
    project.config["destination"] = {"kind": "shelf", "heigth": 2}
    project.save()
    with pytest.raises(InputError, match=r"site\.yaml:\d+: .*heigth.*height"):
        driver.plan()
    project.config["destination"] = {"kind": "shelf", "height": 2}
    project.save()
    driver.run()
    assert len(crawl.sitemap_entries(project.directory / "shelf-2", project.base_url)) == 16
    assert "height" in site_schema()["$defs"]["ShelfSettings"]["properties"]


def test_only_compat_names_dagsters_private_parts():
    package = Path(seo_pipeline.__file__).parent
    private = re.compile(r"\b(dagster\w*|dg)(\.\w+)*\._[a-z]")
    users = {file for file in package.rglob("*.py") if private.search(file.read_text("utf-8"))}
    assert {file.is_relative_to(package / "orchestration" / "compat") for file in users} == {True}


@pytest.mark.slow
def test_a_new_kind_of_link_is_one_class(project, driver, monkeypatch):
    project.config["layout"] = "layout.html"
    project.write("layout.html", LAYOUT)
    project.save()
    driver.plan()
    featured = driver.page("town/1").id

    class Featured(relations.Relation):
        name = "featured"

        def load(self, tx, batch):
            labels = publications.labels(tx, [featured]).values()
            for page in batch.pages:
                relations.show(page, "featured", labels)

        def affected_by(self, tx, changes):
            everyone = publications.page_ids(tx, tx.site.target_id)
            return {Dirty.PAGE: everyone if featured in changes.relabelled else ()}

    monkeypatch.setattr(relations, "RELATIONS", [*relations.RELATIONS, Featured()])
    driver.run()
    assert 'class="featured" href="/region-1/town-1/"' in text_of(driver, project, "town/2")
    project.rows[0]["name"] = "Port Vale"
    project.save()
    driver.run()
    assert 'class="featured" href="/region-1/port-vale/"' in text_of(driver, project, "town/2")
    del project.rows[0]
    project.save()
    driver.run()
    assert 'class="featured"' not in text_of(driver, project, "town/2")


@pytest.fixture
def task_folder(tmp_path, monkeypatch):
    folder = tmp_path / "tasks"
    folder.mkdir()
    monkeypatch.setattr(maintenance, "__path__", [*maintenance.__path__, str(folder)])
    maintenance.tasks.cache_clear()
    yield folder
    maintenance.tasks.cache_clear()
    sys.modules.pop(f"{maintenance.__name__}.greeter", None)


def test_a_new_maintenance_task_is_one_file(driver, task_folder):
    (task_folder / "greeter.py").write_text(TASK)
    driver.plan()
    maintenance.maintain(driver.worker())
    with driver.read() as tx:
        assert counters.value(tx, "greetings") == 1


def test_another_process_computes_the_published_bytes_with_no_ledger(project, driver):
    driver.run()
    page = driver.page("town/5")
    with driver.read() as tx:
        snapshot, job = tx.site.snapshot, jobs.latest(tx, [page.id])[page.id]
        payload = revisions.payloads(tx, [job.input_id])[job.input_id]
        stored = revisions.load(tx, [job.revision_id])[job.revision_id]
        linked = relations.load(tx, load_pages(tx, [job]), publish.renderer_of(snapshot))
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        prepared = pool.submit(draft.prepare, snapshot, "town", payload).result()
        revision = pool.submit(draft.render, snapshot, "town", prepared, {}).result()
        subject = validate.Subject("town", "5", page.path, revision, payload)
        (examined,) = pool.submit(validate.examine, snapshot, (), [subject]).result()
        rendered = pool.submit(publish.render_pages, publish.renderer_of(snapshot), linked).result()
    assert revision == stored
    assert (examined.failure, bool(examined.signature)) == (None, True)
    assert rendered.files[page.id][-1].body.decode() == text_of(driver, project, "town/5")
