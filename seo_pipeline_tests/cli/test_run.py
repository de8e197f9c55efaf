"""`plan`, `run` and `confirm`."""

import json
import shutil

import pytest

from seo_pipeline.operations.plans.plan_preview import PlanReport
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.outcomes import html, listed, town, writes


@pytest.mark.slow
def test_a_real_process_publishes_and_prints_only_json(project, database_url):
    done = project.cli("run", "--json")
    assert done.returncode == 0, done.stderr
    site = json.loads(done.stdout)["sites"]["towns"]
    assert (site["mode"], site["published"], site["jobs"]) == ("active", 15, {"succeeded": 15})
    assert crawl.problems(project.public, project.base_url) == []
    before = writes(project)
    assert command(project, "run", "--json").site["run_ids"] == []
    assert writes(project) == before
    shutil.rmtree(project.public)
    assert command(project, "run").code == 0
    assert writes(project).keys() == before.keys()


@pytest.mark.slow
def test_plan_shows_what_would_happen_and_changes_nothing(project):
    files = crawl.snapshot(project.directory)
    assert command(project, "plan", "--json").site["added"] == 15
    assert crawl.snapshot(project.directory) == files
    command(project, "run")
    project.rows = [town(1, "[bold]Vale"), *project.rows[2:]]
    project.save()
    for _ in range(2):
        shown = command(project, "plan")
        assert shown.code == 0
        assert "town/1  /region-1/town-1/ -> /region-1/bold-vale/" in shown.out
        assert "removed  town/2" in shown.out


def test_one_bad_row_exits_1_and_the_rest_go_out(project):
    project.rows[2]["population"] = "many"
    project.save()
    done = command(project, "run")
    assert done.code == 1
    assert "14 pages published" in done.out
    assert "town/3 failed" in done.out
    assert "towns.csv, row 4" in done.out


@pytest.mark.slow
def test_a_site_file_that_cannot_be_written_exits_1_until_it_can(project):
    robots = project.write("public/robots.txt", "mine")
    for _ in range(2):
        done = command(project, "run")
        assert done.code == 1
        assert done.out.count("/robots.txt: a file that is not ours") == 1
    project.config["robots"] = False
    project.save()
    assert command(project, "run").code == 0
    assert robots.read_text() == "mine"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("site.yaml", "title: Town Guide", "titel: Town Guide", ["site.yaml:3", "title"]),
        ("site.yaml", "key: id", "key: ident", ["site.yaml:15", "ident"]),
        ("site.yaml", "row.name | slug", "row.name | slugg", ["site.yaml:21", "slugg"]),
        ("templates/town.html", "row.population", "row.people", ["town.html:2", "people"]),
        ("templates/town.html", "</p>", "{% if %}", ["town.html:2"]),
        ("towns.csv", "Town 3", '"Town 3', ["towns.csv:4", "quote"]),
        ("towns.csv", "notes", "name", ["towns.csv:1", "name"]),
    ],
)
def test_bad_input_exits_2_with_its_place_and_changes_nothing(project, name, old, new, said):
    assert command(project, "run", "--until", "draft").code == 0
    status = command(project, "status", "--json").site
    project.rows.append(town(13))
    project.save()
    project.write(name, (project.directory / name).read_text().replace(old, new, 1))
    for verb in ("plan", "run"):
        done = command(project, verb, "--json")
        assert (done.code, done.out) == (2, "")
        assert all(words in done.err for words in said), done.err
    assert command(project, "status", "--json").site["needs"][0]["kind"] in ("input", "settings")
    project.save()
    after = command(project, "status", "--json").site
    assert after | {name: status[name] for name in ("numbers", "latest", "needs")} == status
    assert not project.public.exists()


@pytest.mark.parametrize(
    "usage",
    [
        ("--page", "town/99"),
        ("--partition", "town/9"),
        ("--page", "town/1", "--partition", "town/0000"),
        ("--limit", "0"),
        ("--until", "later"),
        ("--site", "other"),
    ],
)
def test_bad_usage_exits_2_and_publishes_nothing(project, usage):
    assert command(project, "run", *usage).code == 2
    assert not project.public.exists()


@pytest.mark.slow
def test_a_held_plan_exits_3_until_it_is_confirmed(project):
    command(project, "run")
    assert "No plan is held" in command(project, "confirm").out
    rows, project.rows = project.rows, []
    project.save()
    assert [command(project, verb).code for verb in ("plan", "run")] == [3, 3]
    held = command(project, "status", "--json").site["held"]
    assert (held["removed"], set(held)) == (15, set(PlanReport.__annotations__))
    project.rows = rows[:1]
    project.save()
    refused = command(project, "confirm", "--json")
    assert (refused.code, refused.site["released"]) == (3, False)
    assert command(project, "confirm", "--by", "ada").code == 0
    assert command(project, "run", "--json").site["published"] == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("option", "towns"),
    [
        (("--page", "town/5"), [5]),
        (("--partition", "town/Region 2"), [2, 5, 8, 11]),
        (("--limit", "2"), [11]),
    ],
)
def test_a_part_of_the_site_goes_out_with_its_parents(project, option, towns):
    project.config["page_types"]["town"] |= {"partition_by": "region", "priority": "row.id == '11'"}
    project.save()
    assert command(project, "run", *option).code == 0
    assert set(listed(project)) == {"/", "/region-2/", *(f"/region-2/town-{n}/" for n in towns)}
    assert crawl.problems(project.public, project.base_url) == []
    assert command(project, "run", "--json").site["published"] == 15


@pytest.mark.slow
def test_until_stops_after_its_stage(project):
    site = command(project, "run", "--until", "validate", "--json").site
    assert sum(site["stages"]["publish"].values()) == 15
    assert not project.public.exists()
    site = command(project, "run", "--until", "publish", "--json").site
    assert (site["published"], site["last_deploy"]) == (15, None)
    assert command(project, "run", "--json").site["last_deploy"]["status"] == "succeeded"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("what", "event"), [("render", "unchanged"), ("validate", "validated"), ("publish", "verified")]
)
def test_redo_repeats_a_step_and_writes_nothing_that_is_right(project, what, event):
    command(project, "run")
    before = writes(project)
    assert command(project, "run", "--redo", what).code == 0
    history = json.loads(command(project, "explain", "town/1", "--json").out)["history"]
    assert [step["event"] for step in history[-2:]] == ["requeued", event]
    assert writes(project) == before


@pytest.mark.slow
def test_damaged_and_obstructed_files_are_put_right_as_the_docs_say(project):
    obstacle = project.write("public/region-1/town-1/index.html", "mine")
    assert command(project, "run").code == 1
    obstacle.unlink()
    assert command(project, "run", "--redo", "render", "--page", "town/1").code == 0
    assert "<h1>Town 1</h1>" in html(project, "/region-1/town-1/")
    before = crawl.snapshot(project.public)
    obstacle.write_text("edited")
    (project.public / "region-2/town-2/index.html").unlink()
    assert command(project, "run", "--redo", "publish").code == 0
    assert crawl.snapshot(project.public) == before
    for name in before:
        (project.public / name).write_text("")
    (project.public / "seo-pipeline/style.css").unlink()
    assert command(project, "run").code == 0
    assert crawl.snapshot(project.public) == before
