"""The small project with a model that writes its towns' sections, from a script."""

import json

from seo_pipeline.ledger.catalog import reviews
from seo_pipeline.operations.plans.estimate import estimate
from seo_pipeline.stages.plan.planner import preview

FAQ = [{"question": "text", "answer": "markdown"}]
SEO = {"title": "text", "description": "text"}


def with_model(project, server, name="writer", **settings):
    prices = {"input": 1000, "output": 2000}
    model = {"provider": "openai", "model": name, "base_url": server.url}
    project.config.setdefault("models", {})[name] = {
        **model,
        "price_per_million_tokens": prices,
        **settings,
    }
    project.config["queue"] = {"backoff": {"first": "1ms"}}


def with_section(project, name, prompt, **settings):
    project.write(f"{name}.txt", prompt)
    section = {"model": "writer", "prompt": f"{name}.txt", **settings}
    towns(project).setdefault("sections", {})[name] = section


def towns(project):
    return project.config["page_types"]["town"]


def by_first_word(**replies):
    """A script that answers by a prompt's first word, with JSON where the reply is not text."""

    def script(prompt, number):
        reply = replies.get(prompt.split()[0])
        reply = reply(prompt) if callable(reply) else reply
        return json.dumps(reply) if isinstance(reply, dict | list) else reply

    return script


def findings(driver, name):
    """The findings on a page's newest revision, but for those on lengths."""
    revision_id = driver.job(name).revision_id
    with driver.read() as tx:
        found = reviews.findings_of(tx, [revision_id])[revision_id]
    return [finding for finding in found if not finding.check.endswith("_length")]


def bills(driver):
    worker = driver.worker()
    return estimate(driver.ledger, preview(driver.ledger, worker.project, worker.site))


FAULTY = "It is a town. It has 95,000 people.\n\nI cannot provide more details."


def with_faulty_intros(project, server, towns_kept=1):
    """Each town is held for an invented number and a refusal."""
    del project.rows[towns_kept:]
    with_model(project, server)
    with_section(project, "intro", "Introduce {{ row.name }}, home to {{ row.population }}.")
    link = '<a href="{{ parent.url }}">Its region</a>'
    project.write(
        "templates/town.html", f"<h1>{{{{ row.name }}}}</h1>{{{{ sections.intro }}}}{link}"
    )
    towns(project).update(review="flagged", checks={"thin_content": "off"})
    project.save()
    server.script = lambda prompt, number: FAULTY
