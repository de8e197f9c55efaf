"""Each cause and each notice is said once, and a cell is only ever text."""

import json
import re
import subprocess
import sys
from contextlib import suppress
from textwrap import dedent
from unittest.mock import patch

import pytest

from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations import faults
from seo_pipeline.orchestration import checks
from seo_pipeline.orchestration.metadata import Console
from seo_pipeline.sources.table import Table
from seo_pipeline.stages.plan import diff
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.outcomes import html, on_sqlite, town

pytestmark = on_sqlite
CONTROLS = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"


def test_each_cause_is_said_once_with_a_count_rows_and_a_remedy(project, driver, monkeypatch):
    monkeypatch.setattr(diff, "_MOST_PROBLEMS", 5)  # counts go on past the end of that list
    region = project.config["page_types"]["region"]
    region |= {"columns": {"population": "integer"}, "where": "row.region == 'Region 1'"}
    project.write("templates/town.html", "<h1>{{ row.name }}</h1>\n{{ 1 / row.population }}")
    project.rows = [
        town(0),
        *(town(n, population=f"about {n}") for n in range(1, 21)),
        *(town("same", f"Twin {n}") for n in range(8)),
        *(town("", f"Nameless {n}") for n in range(7)),
        *(town(n, region=f"Lost {n}") for n in range(30, 36)),
        *(town(n, population=0) for n in range(40, 45)),
    ]
    project.save()
    with (project.directory / "towns.csv").open("a") as file:
        file.writelines(f"{n},Ragged {n},Region 1,x,a,b{',c' * (n % 2)}\n" for n in range(50, 54))
    planned = command(project, "plan").out
    driver.run()
    shown = command(project, "status").out
    for said in (
        "20 rows left out of region pages, 20 pages failed: ",
        "is not an integer",
        "town/1, row 3: 'about 1'\n",
        "and 17 more",
        "out of `columns`",
        "each has the key",
        "town/same, rows 23, 24, 25 and 5 more",
        "`group_by` in place of `key`",
        "7 rows not used: ",
        "the key (id) is empty",
        "6 pages waiting: parent: no row makes …",
        "town/30, row 38: region/Lost 30",
        "4 rows left out of region pages, 4 pages failed: ",
        "but the header has 5",
    ):
        assert (planned.count(said), shown.count(said)) == (1, 1), said
    assert "5 pages failed: template: templates/town.html:2: division by zero\n" in shown
    assert shown.count("division by zero") == 1
    site = command(project, "status", "--json").site
    assert (len(site["causes"]), len(site["source_problems"])) == (6, 6)
    monkeypatch.setattr(faults, "MOST_READ", 10)
    assert "and 20 more pages failed, not counted" in command(project, "status").out


def test_pages_that_name_other_pages_share_a_cause(project, driver):
    project.config["page_types"]["town"]["review"] = "flagged"
    project.rows = [town(f"no {n} x", f"Twin {'ab'[n % 2]}") for n in range(6)]
    project.save()
    driver.run()
    shown = command(project, "status").out
    assert "4 pages in review: title: … has the same title\n" in shown
    assert shown.count("has the same title") == 1


def test_dagsters_checks_say_a_cause_once(project, driver):
    project.rows += [town("", f"Nameless {n}") for n in range(9)]
    project.rows += [town(n, population=f"x{n}") for n in range(20, 28)]
    project.save()
    driver.run()
    said, console = {}, Console("http://127.0.0.1", "towns")
    with driver.worker().read() as tx:
        for check in (*checks.BY_STAGE["plan"], *checks.BY_STAGE["publish"]):
            said |= check.judge(tx, console).metadata
    (rows,), (pages,) = (said[name].records for name in ("problems", "causes"))
    assert re.match(r"9 rows not used: .*row 14; .*and 6 more", rows.data["problem"])
    assert re.match(r"8 pages failed: .*town/20, row 23: 'x20'", pages.data["problem"])


@pytest.mark.slow
def test_a_notice_is_shown_once_by_every_kind_of_plan(project, driver, monkeypatch):
    made = Table.__init__

    def noticing(self, *args):
        made(self, *args)
        self.notices.append("it is odd")

    monkeypatch.setattr(Table, "__init__", noticing)
    project.write("old.csv", "from,to\n/old/,/region-1/\n")
    notice = f"{project.directory / 'towns.csv'}: it is odd"
    for name in ("First", "Shortcut", "Shortcut"):
        project.rows[0]["notes"] = name
        project.save()
        assert driver.run().summary.notices == [notice]
    done = command(project, "run")
    assert (done.code, done.out.count(f"notice: {notice}")) == (0, 1)
    assert command(project, "run", "--json").site["plan"]["notices"] == [notice]
    project.config["redirects"] = "old.csv"
    project.save()
    done = command(project, "plan")
    assert (done.code, done.out.count(notice), done.out.count("old.csv: it is odd")) == (0, 1, 1)


@pytest.mark.parametrize("output", ["html", "json", "markdown"])
def test_a_cells_controls_reach_no_file_and_no_terminal(project, driver, output):
    key, name = "a\nb\x1b\x9b\x7f", "[bold]X\x1b[2J\x9b\x7fy\u202e"
    project.rows = [town(key, name, notes="one\vtwo\tthree\nfour \\u001b \\f"), town(2)]
    project.rows += [town(f"{key}bad", population=name)]
    own = project.config["page_types"]["town"]
    own["structured_data"] = {"@type": "Thing", "name": "{{ row.name }}"}
    project.write("templates/town.html", "<h1>{{ row.name }}</h1><p>{{ row.notes }}</p>")
    if output == "html":
        layout = "<title>{{ title }}</title>{{ json_ld }}<main>{{ content }}</main>"
        project.write("templates/layout.html", layout + "{{ page.key }}{{ page.row.name }}")
        project.config["layout"] = "templates/layout.html"
        project.config["feeds"] = {"new": {"type": "town", "url": "/feed.xml"}}
    else:
        project.config["destination"] = {"format": output}
    project.save()
    commands = [["plan"], ["plan", "--json"]]
    said = [command(project, *words) for words in commands]
    assert said[1].site["pages"]["added"][-1] == {
        "page": f"town/{key}",
        "path": "/region-1/bold-x-2j-y/",
    }
    driver.run()
    files = {name: body.decode() for name, body in crawl.snapshot(project.public).items()}
    assert any("[bold]X\ufffd[2J\ufffd\ufffdy" in body for body in files.values())
    assert [name for name, body in files.items() if re.search(CONTROLS, body)] == []
    if output == "json":
        assert json.loads(files["region-1/bold-x-2j-y.json"])["key"] == key
    if output != "html":
        return
    assert "one two\tthree\nfour \\u001b \\f" in html(project, "/region-1/bold-x-2j-y/")
    commands = [["status"], ["status", "--json"], ["jobs", "list"], ["pages", "list"]]
    commands += [["pages", "list", "--json"], ["explain", f"town/{key}"]]
    commands += [["jobs", "show", f"town/{key}bad"], ["review", "show", f"town/{key}"]]
    said += [command(project, *words) for words in commands]
    assert not re.search(CONTROLS, command(project, "pages", "list", "--csv").out)
    project.write("towns.csv", f'"{key}",name\n1,2\n')
    said.append(command(project, "plan"))
    for done in said:
        text = done.out + done.err
        assert "a\\nb" in text
        assert not re.search(f"{CONTROLS}|\u202e|a\nb", text), text
    assert "[bold]X\\x1b[2J" in said[0].out  # its bad cell


def test_a_page_that_an_earlier_release_left_controls_in_is_made_again(project, driver):
    project.rows = [town(1, "A\x1bb"), town(2)]
    project.save()
    with (
        patch("seo_pipeline.stages.plan.resolver._corrections", lambda *_: b""),
        patch("seo_pipeline.stages.plan.diff.RULES", 2),
        patch("seo_pipeline.stages.plan.incremental.row_index._FORMAT", 1),
    ):
        driver.run()
    site = command(project, "plan", "--json").site
    changed = [own["page"] for own in site["pages"]["changed"] if own["page"].startswith("town")]
    assert (changed, site["moved"]) == (["town/1"], 0)


def test_a_huge_count_means_all(project, driver):
    driver.plan()
    huge = "9" * 25
    for words in ("plan", "jobs list", "review list", "deploys list", "search report"):
        assert command(project, *words.split(), "--limit", huge).code == 0, words
    command(project, "pause", "--reason", "to resume")
    assert command(project, "resume", "--canary", huge).code == 0


def test_an_edit_takes_one_body(project, driver):
    done = command(project, "review", "edit", "town/1", "--body", "a", "--body-file", "b.html")
    assert (done.code, "--body or --body-file, not both" in done.err) == (2, True)


@pytest.mark.parametrize("moment", [("import", "typer"), ("open", "site.yaml")], ids="-".join)
def test_ctrl_c_before_any_work_gives_one_line(project, database_url, moment):
    script = f"""
        import runpy, sys
        def interrupt(event, args):
            if event == {moment[0]!r} and str(args[0]).endswith({moment[1]!r}):
                raise KeyboardInterrupt
        sys.addaudithook(interrupt)
        runpy.run_module("seo_pipeline", run_name="__main__")
    """
    argv = [sys.executable, "-c", dedent(script), "run", "--project", project.directory]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (130, "", "Interrupted.\n")


@pytest.mark.parametrize("doubt", ["could not read the site's input", "held by the change guard"])
def test_explain_warns_while_the_last_plan_failed_or_is_held(project, driver, doubt):
    driver.run()
    assert "may not be" not in command(project, "explain", "town/1").out
    if "held" in doubt:
        project.config["destination"] = {"path": "elsewhere"}
        project.save()
    else:
        project.write("templates/town.html", "{% if %}")
    with suppress(InputError):
        driver.plan()
    assert doubt in command(project, "explain", "town/1").out
    (need,) = json.loads(command(project, "explain", "town/1", "--json").out)["doubts"]
    assert doubt in need["what"]
