"""`adopt`, and a restored ledger, take over what the destination holds."""

import shutil
from contextlib import closing

import pytest

from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.clock import ManualClock
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.old_site import write_old_site
from seo_pipeline_tests.support.outcomes import html, listed, redirects
from seo_pipeline_tests.support.steps import configure_towns, town


def run(project, hours=0):
    project.save()
    with closing(Driver(project.directory, clock=ManualClock())) as driver:
        driver.pass_time(3600 * hours)
        assert not driver.run().held
        assert set(driver.statuses()) == {"succeeded"}


def lose_ledger(project):
    shutil.rmtree(project.directory / ".seo-pipeline")


def give_it_a_history(project):
    """No fresh plan would deal these URLs out in the same way."""
    town(project, 7)["name"] = "Springfield"
    project.rows.append({**town(project, 3), "id": "30", "region": "region 3!", "population": 30})
    town(project, 6)["region"] = "Zed"
    run(project)
    town(project, 1)["name"] = town(project, 4)["name"] = "Springfield"
    town(project, 2)["name"] = "Moved"
    town(project, 5)["name"] = "Town 2"
    project.rows.append({**town(project, 6), "id": "31", "region": "ZED", "population": 31})
    run(project, hours=1)


@pytest.mark.slow
@pytest.mark.parametrize("style", [True, False])
def test_our_own_site_keeps_its_urls_redirects_and_dates(project, style):
    project.config["urls"] = {"trailing_slash": style}
    give_it_a_history(project)
    before = crawl.snapshot(project.public)
    lose_ledger(project)
    assert command(project, "adopt", "--dry-run").code == 0
    assert not (project.directory / ".seo-pipeline").exists()
    adopted = command(project, "adopt", "--json").site
    assert (adopted["own_pages"], adopted["redirects"]) == (20, 4)
    assert adopted["replaced"] == adopted["unmatched"] == adopted["absent"] == []
    run(project, hours=2)
    assert crawl.snapshot(project.public) == before

    town(project, 2)["name"] = "Moved Again"
    run(project, hours=3)
    end = "/" * style
    assert redirects(project)[f"/region-2/town-2{end}"] == f"/region-2/moved-again{end}"


def test_what_changed_since_is_dated_anew_and_what_has_no_row_is_left(project):
    run(project)
    dates = listed(project)
    lose_ledger(project)
    town(project, 1)["population"] = 5
    gone = project.rows.pop(1)
    project.save()
    said = command(project, "adopt").out
    assert "leave    /region-2/town-2/  matches no row" in said
    project.rows.append({**gone, "id": "40", "population": 40})
    run(project, hours=1)
    changed = {path for path, _ in listed(project).items() - dates.items()}
    assert changed == {"/region-1/town-1/", "/region-2/town-2-40/"}
    assert "1002 people" in html(project, "/region-2/town-2/")


def test_another_tools_pages_are_listed_replaced_and_given_back(project, database_url, tmp_path):
    old = write_old_site(project)
    project.config["publishing"] = {"max_new_pages_per_day": 1}
    project.save()
    preview = command(project, "adopt", "--dry-run")
    assert "replace  /x/1.php  town/1" in preview.out
    result = command(project, "adopt", "--json")
    paths = {one["path"] for one in result.site["replaced"]}
    assert paths == {"/", "/robots.txt", *(f"/x/{n}.php" for n in range(1, 13))}
    assert result.site["unmatched"] == ["/about.html", "/contact.php"]
    assert crawl.snapshot(project.public) == old

    run(project)
    assert len(listed(project)) == 13
    now = crawl.snapshot(project.public)
    assert {name for name in old if now[name] == old[name]} == {"about.html", "contact.php"}
    assert command(project, "adopt", "--originals", tmp_path / "old").code == 0
    assert crawl.snapshot(tmp_path / "old") == {
        name: old[name] for name in old if now[name] != old[name]
    }
    assert command(project, "adopt", "--originals", tmp_path / "old").code == 2
    assert command(project, "audit").code == 0


@pytest.mark.slow
def test_a_page_that_changes_after_adopt_is_left_until_it_is_adopted_again(project):
    write_old_site(project)
    command(project, "adopt")
    file = project.write("public/x/1.php", "<h1>Edited meanwhile</h1>")
    result = command(project, "run")
    assert (result.code, "`adopt` takes it over" in result.out) == (1, True)
    assert "Edited meanwhile" in file.read_text()
    assert [one["path"] for one in command(project, "adopt", "--json").site["replaced"]] == [
        "/x/1.php"
    ]
    assert command(project, "run").code == 0
    assert "<h1>Town 1</h1>" in file.read_text()


@pytest.mark.parametrize("how", ["aliases", "a new pattern after adopt"])
def test_another_tools_urls_may_move_at_once_and_its_rules_are_kept(project, how):
    write_old_site(project)
    project.write("public/_redirects", "/older/ /about.html 301\n")
    new = {"url": "/towns/{{ row.id }}/"}
    if how == "aliases":
        configure_towns(project, aliases=["/x/{{ row.id }}.php"], **new)
    assert command(project, "adopt").code == 0
    configure_towns(project, **new)
    run(project)
    expected = {f"/x/{n}.php": f"/towns/{n}/" for n in range(1, 13)}
    assert redirects(project) == expected | {"/older/": "/about.html"}
    assert "url=/towns/1/" in (project.public / "x/1.php").read_text()


def test_a_bucket_is_adopted_from_another_tool_and_then_from_a_lost_ledger(
    project, bucket, tmp_path
):
    old = write_old_site(project)
    for name, body in old.items():
        bucket.write(name, body)
    project.config["destination"] = bucket.settings
    project.save()
    assert len(command(project, "adopt", "--json").site["replaced"]) == 14
    run(project)
    project.config["urls"] = {"trailing_slash": False}
    configure_towns(
        project, url="{% if row.id == '1' %}/one{% else %}/x/{{ row.id }}.php{% endif %}"
    )
    run(project, hours=1)
    before = bucket.files()
    assert b"<h1>Town 1</h1>" in before["one"]
    assert before["about.html"] == old["about.html"]
    lose_ledger(project)
    adopted = command(project, "adopt", "--json").site
    assert (adopted["own_pages"], adopted["redirects"]) == (12, 1)
    run(project, hours=2)
    assert bucket.files() == before


@pytest.mark.slow
def test_a_restored_ledger_learns_what_was_published_after_its_backup(project, tmp_path):
    run(project)
    assert command(project, "ledger", "backup", tmp_path / "backup").code == 0
    give_it_a_history(project)
    town(project, 2)["name"] = "Moved Again"
    town(project, 9)["population"] = 9
    run(project, hours=2)
    before = crawl.snapshot(project.public)
    lose_ledger(project)
    assert command(project, "run").code == 3
    assert command(project, "ledger", "restore", tmp_path / "backup").code == 0
    assert "first reads what the destination holds" in command(project, "unpublish", "town/3").err
    assert command(project, "release", "--all").code == 0
    run(project, hours=3)
    assert crawl.snapshot(project.public) == before


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["a bad cell", "a repeated key"])
def test_a_row_that_is_bad_at_the_time_keeps_its_url(project, fault):
    run(project)
    before = crawl.snapshot(project.public)
    lose_ledger(project)
    rows = list(project.rows)
    bad = {**rows[0], "population": "n/a"}
    project.rows[:1] = [bad] if fault == "a bad cell" else [rows[0], rows[0]]
    project.save()
    assert command(project, "adopt", "--json").site["unmatched"] == []
    assert command(project, "run").code == 1
    result = command(project, "unpublish", "town/1")
    assert (result.code, "the adopted page is still there" in result.err) == (1, True)
    project.rows[:] = rows
    run(project)
    assert html(project, "/region-1/town-1/").encode() == before["region-1/town-1/index.html"]


def test_a_new_name_after_adopt_needs_another(project):
    write_old_site(project)
    command(project, "adopt")
    project.config["page_types"]["city"] = project.config["page_types"].pop("town")
    project.save()
    result = command(project, "run")
    assert (result.code, "adopt` again" in result.err) == (2, True)
    assert command(project, "adopt").code == 0
    run(project)
    assert "/x/1.php" in listed(project)


@pytest.mark.slow
@pytest.mark.parametrize("were_hidden", [False, True])
def test_the_guard_counts_adopted_pages(project, were_hidden):
    old = write_old_site(project)
    for name in old if were_hidden else ():
        project.write(f"public/{name}", '<meta name="robots" content="noindex, follow">')
    configure_towns(project, noindex="not row.notes")
    command(project, "adopt")
    before = crawl.snapshot(project.public)
    if not were_hidden:
        assert command(project, "plan").code == 3
        result = command(project, "run")
        assert (result.code, "12 of 12 published pages would leave" in result.err) == (3, True)
        assert crawl.snapshot(project.public) == before
        assert command(project, "confirm").code == 0
    assert command(project, "run").code == 0
    assert list(listed(project)) == ["/"]


def test_adopted_rules_outlast_a_ledger_and_a_host(project):
    write_old_site(project)
    rules = project.write("public/.htaccess", "Redirect 301 /older /about.html")
    project.config["destination"] = {"host": "apache"}
    project.save()
    for _ in range(2):
        shutil.rmtree(project.directory / ".seo-pipeline", ignore_errors=True)
        assert command(project, "adopt").code == 0
        run(project)
        assert rules.read_text().count("Redirect 301 /older") == 1
        assert "ErrorDocument" in rules.read_text()
    del project.config["destination"]
    run(project)
    assert ("Redirect 301 /older" in rules.read_text(), "ErrorDocument" in rules.read_text()) == (
        True,
        False,
    )


@pytest.mark.slow
@pytest.mark.parametrize("host", [None, "nginx"])
def test_redirects_that_only_made_sense_with_the_lost_ledger_are_kept(project, host):
    project.config |= {"redirects": "redirects.csv", "destination": {"host": host}}
    project.write("redirects.csv", "from,to\n/a/,/region-1/town-1/\n/region-1/new/,town/2\n")
    configure_towns(project, on_remove="parent", aliases=["/t/{{ row.id }}/"])
    run(project)
    town(project, 1)["name"] = "Moved"
    project.rows.append({**town(project, 4), "id": "40", "name": "New"})
    project.rows.remove(town(project, 3))
    run(project)
    before = crawl.snapshot(project.public)
    lose_ledger(project)
    assert command(project, "adopt").code == 0
    run(project, hours=1)
    assert crawl.snapshot(project.public) == before


@pytest.mark.slow
@pytest.mark.parametrize("export", ["markdown", "json"])
def test_an_export_is_adopted_and_is_rebuilt_when_it_is_deleted(project, export):
    project.config["destination"] = {"format": export}
    give_it_a_history(project)
    before = crawl.snapshot(project.public)
    assert redirects(project)["/region-1/town-1/"] == "/region-1/springfield-1/"
    lose_ledger(project)
    assert [command(project, name).code for name in ("run", "adopt")] == [3, 0]
    run(project, hours=2)
    assert crawl.snapshot(project.public) == before
    shutil.rmtree(project.public)
    assert command(project, "run").code == 0
    assert crawl.snapshot(project.public) == before


def test_a_restored_ledger_warns_of_a_page_that_was_taken_down_since(project, tmp_path):
    run(project)
    command(project, "ledger", "backup", tmp_path / "backup")
    assert command(project, "unpublish", "town/5").code == 0
    assert command(project, "ledger", "restore", tmp_path / "backup", "--replace").code == 0
    assert "taken down: town/5" in command(project, "run").err


@pytest.mark.slow
@pytest.mark.parametrize("has_lists", [True, False])
def test_the_home_page_of_each_locale_is_adopted_and_keeps_its_date(project, has_lists):
    project.config |= {"urls": {"trailing_slash": False}, "locales": {"de": {"prefix": "/de"}}}
    project.rows = project.rows[:2]
    if has_lists:
        project.config["home"] = {"template": "home.html", "lists": {"all": {"type": "region"}}}
        project.write("home.html", "<p>{{ lists.all | map(attribute='label') | join(', ') }}</p>")
    run(project)
    before = crawl.snapshot(project.public)
    lose_ledger(project)
    assert command(project, "adopt", "--json").site["unmatched"] == []
    run(project, hours=1)
    assert crawl.snapshot(project.public) == before

    lose_ledger(project)
    (project.public / "de.html").write_text("<h1>Another tool's</h1>")
    assert command(project, "adopt").code == 0
    run(project, hours=2)
    assert "Another tool" not in (project.public / "de.html").read_text()
