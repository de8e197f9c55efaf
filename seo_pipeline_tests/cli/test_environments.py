"""`--env`, from the command line down to the files."""

import json
import re

import httpx2
import pytest
import sqlalchemy as sa
from typer.main import get_command

from seo_pipeline.cli import app
from seo_pipeline.config.project import load_project
from seo_pipeline.launcher.instance import open_instance
from seo_pipeline.launcher.supervisor import sole_stack
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.db import schema
from seo_pipeline_tests.support import hooks
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.environments import add_staging, within
from seo_pipeline_tests.support.stack import Stack

STAGING = ("--env", "staging")


def commands(group=None, path=()):
    for name, found in (group or get_command(app)).commands.items():
        if hasattr(found, "commands"):
            yield from commands(found, (*path, name))
        else:
            yield (*path, name), found


def production(project):
    """Return its files, its rows in the ledger, and what its Dagster instance has."""
    files = {f: f.stat().st_mtime_ns for f in project.public.rglob("*")}
    loaded = load_project(project.directory)
    with Ledger.open(loaded) as ledger, ledger.read("towns") as tx:
        tables = [table for table in schema.metadata.tables.values() if "site_id" in table.c]
        rows = [set(tx.rows(sa.select(table).where(tx.in_site(table)))) for table in tables]
        rows.append(
            tx.rows(sa.select(schema.publications).where(tx.at_target(schema.publications)))
        )
    with open_instance(loaded) as instance:
        latest = instance.get_latest_materialization_events(instance.get_asset_keys())
        return files, rows, instance.get_run_ids(), latest


def test_an_unknown_name_stops_every_command(project):
    add_staging(project)
    tried = 0
    for path, found in commands():
        if "project" in (option.name for option in found.params):
            required = []
            for option in (option for option in found.params if option.required):
                required += [*(flag for flag in option.opts if flag[0] == "-"), "1"]
            required += {"edit": ["--title", "x"]}.get(path[-1], [])
            if any(
                option.name in ("page", "pages") and option.nargs < 0 for option in found.params
            ):
                required.append("town/1")
            result = command(project, *path, *required, "--env", "stagin")
            assert result.code == 2, (path, result)
            assert "the known ones are production, staging" in result.err, (path, result)
            tried += 1
    assert tried > 25
    assert not (project.directory / ".seo-pipeline").exists()


def test_the_option_overrides_the_variable_and_is_never_empty(project):
    add_staging(project)
    with within("staging"):
        assert "Environment: staging" in command(project, "status").err
        assert "https://staging.example/" in command(project, "render", "town/1").out
        chosen = command(project, "render", "town/1", "--env", "production")
        assert "https://towns.example/" in chosen.out
        assert "Environment" not in chosen.err
    empty = command(project, "pause", "--reason", "x", "--env", "")
    assert (empty.code, "--env needs a name" in empty.err) == (2, True)


def test_a_broken_file_lets_only_an_environment_that_has_run_be_paused(project):
    add_staging(project)
    assert command(project, "run", *STAGING).code == 0
    project.write("site.yaml", "name: towns\nbase_url: [")
    assert command(project, "pause", "--reason", "x", "--env", "stagin").code == 2
    paused = command(project, "pause", "--reason", "x", "--json", *STAGING)
    assert (paused.code, paused.site["mode"]) == (0, "paused")


def test_a_worker_refuses_an_environment(project):
    add_staging(project)
    refused = command(project, "worker", *STAGING)
    assert (refused.code, "workers serve production's Dagster instance" in refused.err) == (2, True)


@pytest.mark.slow
def test_staging_is_out_of_search_and_leaves_production_alone(project, database_url, monkeypatch):
    with hooks.hosted(project) as receiver:
        own = hooks.webhook(receiver, "staged", events=["deploy", "paused"])
        stage = add_staging(project, deploy={"hooks": [own]})
        hooks.configure(project, hooks.webhook(receiver, "live"), indexnow=hooks.indexnow(receiver))
        assert command(project, "run").code == 0
        assert {call.path for call in receiver.calls} == {"/live", "/indexnow"}
        receiver.calls.clear()
        before = production(project)

        hooks.edit(project, 1)
        with monkeypatch.context() as changed:
            changed.setenv("SEO_PIPELINE_BROKER_URL", "production's, and never read")
            ran = command(project, "run", "--json", *STAGING)
        assert ran.code == 0, ran
        assert list(json.loads(ran.out)["sites"]) == ["towns"]
        assert command(project, "audit", *STAGING).code == 0
        assert command(project, "pause", "--reason", "look", *STAGING).code == 0
    assert [call.path for call in receiver.calls] == ["/staged", "/staged"]
    assert receiver.calls[1].body["text"].startswith("towns (staging): paused by")
    assert "1002 people" in (stage / "region-1/town-1/index.html").read_text()
    for page in stage.rglob("*.html"):
        assert re.search(r'<meta name="robots" content="noindex', page.read_text()), page
    assert not list(stage.rglob("sitemap*"))
    assert production(project) == before
    with within("staging"), open_instance(load_project(project.directory)) as instance:
        assert instance.get_run_ids()
        assert not set(instance.get_run_ids()) & set(before[2])


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_up_serves_staging_while_production_holds_its_own_lock(project):
    stage = add_staging(project, deploy={"max_wait": "1s", "min_interval": "1s"})
    project.config["page_types"]["town"]["review"] = "all"
    project.save()
    assert command(project, "run").code == 0
    assert command(project, "review", "approve", "town/1").code == 0
    before = production(project)
    with sole_stack(load_project(project.directory)), within("staging"):
        stack = Stack(project)
        try:
            stack.start()
            stack.wait("the approved page", (stage / "region-1/town-1/index.html").exists)
            second = project.cli("up", "--port", stack.port)
            assert "already running for the environment staging" in second.stderr
            stack.wait("a deploy", lambda: hooks.statuses(stack.driver)[:1] == ["succeeded"])
            overview = f"http://127.0.0.1:{stack.console_port}/sites/towns/"
            console = httpx2.get(overview, trust_env=False, timeout=60).text
        finally:
            stack.close()
    assert "Environment: staging" in console
    assert production(project) == before


def test_a_sync_in_an_environment_does_not_ask_for_what_production_has(project):
    project.config["search"] = {"logs": "access.log"}
    add_staging(project)
    refused = command(project, "search", "sync", *STAGING)
    assert (refused.code, "does not inherit `search`" in refused.err) == (2, True)
