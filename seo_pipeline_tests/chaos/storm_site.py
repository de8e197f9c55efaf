"""The storm's site, which has every feature that keeps state, and what is done to it.

| Type | Is there for |
|---|---|
| region | Hubs that move, gain and lose a second page, and list their top towns |
| town | Edits, moves, merges, aliases, a nearest list, tags, and translations that come and go |
| tag | Groups that come and go with their last town |
| guide | Paid text and review. Only staging has a reviewer, so production needs its approvals |
| note | A search rule, which takes a note out of search once nobody clicks on it |

Each page says in one sentence what it shows, which `Source` predicts without the product.
"""

import os
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import sqlalchemy as sa

from seo_pipeline.config.project import load_project
from seo_pipeline.domain.jobs import PAGE_STAGES, Stage, Status
from seo_pipeline.ledger.catalog import revisions
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.db import schema
from seo_pipeline.ledger.queue import jobs
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.ledger.signals.state import Windows
from seo_pipeline.operations.review.decisions import approve
from seo_pipeline.stages.deploy import deployer
from seo_pipeline.stages.plan import planner
from seo_pipeline.stages.runner import run_stage
from seo_pipeline.stages.search import sync
from seo_pipeline.stages.worker import Worker
from seo_pipeline_tests.support.environments import add_staging, within
from seo_pipeline_tests.support.projects import TestProject

LEASE = 2.0
PER_PAGE, TOP = 12, 3
REVIEWER, UNFIT = "reviewer", "This is unfit to print."
STAGING, PRODUCTION = "staging", "production"
ENVIRONMENTS = {
    STAGING: ("stage", "https://staging.example"),
    PRODUCTION: ("public", "https://towns.example"),
}
"""Each one's folder and `base_url`."""

_PROMPT = "guide {{ row.id }} at {{ row.edition // 2 }}"
_TEMPLATES = {
    "region": """\
<h1>{{ row.region }}</h1>
<p>region/{{ row.region }}@{{ page.locale }} shows top
{%- for town in lists.top %} {{ town.row.id }}:{{ town.row.edition }}{% endfor %}.</p>
{% for town in lists.top %}<p><a href="{{ town.url }}">A top town</a></p>{% endfor %}
""",
    "town": """\
<h1>{{ row.name }}</h1>
<p>town/{{ row.id }}@{{ page.locale }} shows {{ row.edition }} near
{%- for town in lists.near %} {{ town.row.id }}{% endfor %}.</p>
<p>Take the road to <a href="{{ row.road }}">a nearby place</a>.</p>
{% for town in lists.near %}<p><a href="{{ town.url }}">The nearest town</a></p>{% endfor %}
{% for tag in lists.tags %}<p><a href="{{ tag.url }}">A tag</a></p>{% endfor %}
""",
    "tag": """\
<h1>{{ page.key }}</h1>
<p>tag/{{ page.key }}@{{ page.locale }} shows {{ rows | length }} towns.</p>
""",
    "guide": """\
<h1>Guide {{ row.id }}</h1>
<p>guide/{{ row.id }}@en shows {{ row.edition }}.</p>
<p>{{ row.remark }}</p>
<p>Text for PROMPT:</p>{{ sections.intro }}
""".replace("PROMPT", _PROMPT),
    "note": "<h1>Note {{ row.id }}</h1><p>note/{{ row.id }}@{{ page.locale }} shows itself.</p>",
}


def make_project(directory, model_url):
    project = TestProject(directory, towns=1)
    config, types = project.config, project.config["page_types"]

    def add_type(name, key, /, **settings):
        words = f"The {name} {{{{ {key} }}}} ({{{{ page.locale }}}})"
        own = {"url": f"/{name}s/{{{{ {key} }}}}/", "title": words, "description": f"{words}."}
        types[name] = own | {"template": f"templates/{name}.html", "review": "none"} | settings

    types["region"] |= {
        "url": "/{{ row.area }}/",
        "children": {"per_page": PER_PAGE},
        "lists": {"top": {"type": "town", "match": "region", "order_by": "-spot", "limit": TOP}},
    }
    types["town"] |= {
        "title": "{{ row.name }}, edition {{ row.edition // 2 }}",
        "columns": {"edition": "integer", "spot": "integer", "tags": "list"},
        "localized": ["name"],
        "require": ["name"],
        "lists": {
            "near": {"type": "town", "nearest": "spot", "limit": 1},
            "tags": {"type": "tag", "keys": "tags"},
        },
        "partition_by": "region",
        "aliases": ["{% if row.id.endswith('0') %}/t/{{ row.id }}/{% endif %}"],
        "redirect_to": "row.into",
        "search": {"priority": "search.clicks"},
    }
    add_type("tag", "page.key", source="towns.csv", group_by="tags", columns={"tags": "list"})
    add_type("guide", "row.id", source="guides.csv", key="id", columns={"edition": "integer"})
    intro = {"model": "writer", "prompt": "intro.txt"}
    types["guide"] |= {"locales": ["en"], "review": "all", "sections": {"intro": intro}}
    add_type("note", "row.id", source="notes.csv", key="id")
    types["note"]["search"] = {"noindex": "search.impressions > 0 and search.clicks == 0"}

    config["locales"], config["redirects"] = ["de"], "redirects.csv"
    config["models"] = {"writer": {"provider": "openai", "model": "small", "base_url": model_url}}
    config["search"] = {"source": "figures.csv"}
    config["publishing"] = {"change_guard": dict.fromkeys(["removed", "moved", "noindex"])}
    # A job that is alone in hand at `max_attempts` deaths is rightly blamed for them.
    config["queue"] = {
        "lease": f"{LEASE}s",
        "max_attempts": 100,
        "backoff": {"first": "50ms", "max": "200ms"},
    }
    project.write("intro.txt", _PROMPT)
    for name, text in _TEMPLATES.items():
        project.write(f"templates/{name}.html", text)
    add_staging(project)
    return project


def put_tables(directory, tables):
    for name, text in tables.items():
        (directory / "table.new").write_text(text)
        os.replace(directory / "table.new", directory / name)


def open_worker(directory):
    """In the environment that is chosen now. It must be chosen again for each plan."""
    project = load_project(directory)
    return Worker(Ledger.open(project), project, project.select(None)[0])


@contextmanager
def workers_of(directory):
    """Give a worker for each environment."""
    with ExitStack() as stack:
        workers = {}
        for name in ENVIRONMENTS:
            with within(name):
                workers[name] = open_worker(directory)
            stack.enter_context(workers[name].ledger)
        yield workers


def review(worker):
    """Read what waits, and approve the very revisions that were fit."""
    with worker.read() as tx:
        waiting = jobs.select(tx, *jobs.unfinished(tx, [Status.READY_FOR_REVIEW]))
        read = revisions.load(tx, [job.revision_id for job in waiting])
    fit = (job for job in waiting if UNFIT not in read[job.revision_id].content.body)
    approve(replace(worker, by=REVIEWER), {job.page_id: job.revision_id for job in fit})


def is_synced(worker):
    """Each row of figures has the number of its version as its position."""
    version = int((worker.site.directory / "figures.csv").read_text().rpartition(",")[2])
    with worker.read() as tx:
        stored = tx.scalars(sa.select(schema.search_days.c.position))
        return {round(one) for one in stored} == {version} and not Windows.load(tx).is_behind


def has_jobs(tx):
    """Those that wait for a person do not count."""
    under_way = tx.in_site(schema.jobs), schema.jobs.c.status != Status.READY_FOR_REVIEW
    return tx.exists(schema.jobs, schema.IS_UNFINISHED, *under_way)


def run_calmly(workers):
    """Take the tables as they are to both destinations, with no fault."""
    for name, worker in workers.items():
        with within(name):
            if name == PRODUCTION and worker.ledger.site_names():
                sync.sync(worker)
            planner.plan(worker)
            while sum(_run_stage(name, worker, stage) for stage in PAGE_STAGES):
                with worker.read() as tx:
                    if not has_jobs(tx):
                        break
            deployer.deploy(worker)


def _run_stage(environment, worker, stage):
    if (environment, stage) == (STAGING, Stage.PUBLISH):
        review(worker)
    return run_stage(worker, stage, Scope())
