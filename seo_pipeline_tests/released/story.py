"""A project with some of everything that the ledger keeps, and what people see of it."""

import json
from contextlib import closing, suppress

from seo_pipeline.destinations.directory import DirectoryDestination
from seo_pipeline.domain.jobs import PAGE_STAGES
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.outcomes import town
from seo_pipeline_tests.support.steps import Killed, die, interrupting, writes

CUT_SHORT = "/region-3/town-9/"
TEMPLATE = "<h1>{{ row.name }}</h1><p>{{ row.population }} people.</p>{{ sections.intro }}"


def live_through(project, server):
    """Ends as a publisher dies, between writing a page and recording that."""
    project.config["models"] = {
        "writer": {"provider": "openai", "model": "small", "base_url": server.url}
    }
    project.config["page_types"]["town"] |= {
        "sections": {"intro": {"model": "writer", "prompt": "intro.txt", "max_tokens": 100}},
        "require": ["population"],
        "review": "flagged",
    }
    project.write("intro.txt", "Introduce town {{ row.id }}.")
    project.write("templates/town.html", TEMPLATE)

    def run():
        project.save()
        driver.run()

    def say(*words):
        result = command(project, *words, "--by", "operator")
        assert result.code == 0, result

    with closing(Driver(project.directory)) as driver:
        run()
        project.rows[0]["name"] = "Moved"
        project.rows[1]["population"] = 2
        del project.rows[11]
        project.rows += [town(number, "Town 3") for number in (13, 14, 15)]
        project.rows += [town(16, population=""), town(17, population="many")]
        run()
        say("review", "approve", "town/13")
        say("review", "reject", "town/14", "--reason", "a twin")
        say("review", "edit", "town/4", "--title", "The Fourth Town")
        run()
        say("rollback", "town/2")
        project.rows[8]["population"] = 9
        project.save()
        driver.plan()
        dying = interrupting(DirectoryDestination, "put", after=die, when=writes(CUT_SHORT))
        with dying, suppress(Killed):
            driver.stage(*PAGE_STAGES)


def seen_by_people(project):
    """`status`, and `explain` of every page that the story made."""
    status = command(project, "status", "--json").site
    pages = [f"town/{number}" for number in range(1, 18)] + ["region/Region 1"]
    explained = {one: json.loads(command(project, "explain", one, "--json").out) for one in pages}
    return {
        "status": {key: status[key] for key in ("mode", "published", "jobs")},
        "history": {page: own["history"] for page, own in explained.items()},
        "deploys": command(project, "deploys", "list", "--json").site["deploys"],
    }
