"""Declared redirects: the table, `aliases`, `redirect_to` and `on_remove`."""

import pytest

from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations import rollback
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.outcomes import html, listed, on_sqlite, redirects
from seo_pipeline_tests.support.steps import configure_towns, set_column, town

ONE, TWO, FOUR = "/region-1/town-1/", "/region-2/town-2/", "/region-1/town-4/"


def declare(project, *lines, header="from,to"):
    project.write("redirects.csv", "\n".join([header, *lines, ""]))
    project.config["redirects"] = "redirects.csv"
    project.save()


def sound(project):
    assert crawl.problems(project.public, project.base_url) == []
    assert command(project, "audit").code == 0
    return redirects(project)


def test_a_chain_is_one_hop_and_follows_its_page(project, driver):
    declare(
        project,
        "/a/,/b/",
        "/b/,https://towns.example/c/",
        "http://www.towns.example/c/,town/1",
        "d/,/region-1/town-1",
        "/home/,/",
    )
    driver.run()
    assert sound(project) == dict.fromkeys(["/a/", "/b/", "/c/", "/d/"], ONE) | {"/home/": "/"}
    town(project, 1)["name"] = "Moved"
    project.save()
    driver.run()
    assert set(sound(project).values()) == {"/region-1/moved/", "/"}
    assert 'url=/region-1/moved/"' in html(project, "/a/")

    before = crawl.snapshot(project.public)
    assert not driver.run().is_new
    assert crawl.snapshot(project.public) == before
    declare(project, "/a/,town/2")
    driver.run()
    assert sound(project) == {"/a/": TWO, ONE: "/region-1/moved/"}
    assert not (project.public / "b").exists()


@on_sqlite
@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("/b/,/c/\n/c/,/b/", "loop: /b/ -> /c/ -> /b/"),
        ("/b/,/b/", "loop"),
        ("/b/,http://www.towns.example/b/", "loop"),
        ("/b/,town/99", "there is no page 'town/99'"),
        ("/b/,/nowhere/", "nothing on the site is at '/nowhere/'"),
        ("/b/,javascript:alert(1)", "there is no page"),
        (f"{TWO},town/1", "is the URL of town/2"),
        ("/region-2/town-2,town/1", "is the URL of town/2"),
        ("/region-2/index.html,town/1", "is the URL of region/Region 2"),
        ("/,town/1", "is the URL of a file of the site"),
        ("/a/,town/2", "line 2 already redirects /a/ to town/1"),
        ("/b/,", "`to` is empty"),
        ("/item.php?id=3,town/1", "has a query"),
        ("/blog/*,town/1", "is a pattern"),
        ("/../b/,town/1", "could lead out of the site"),
        ("/caf%E9/,town/1", "not encoded as UTF-8"),
        ("/sitemap-x.xml,town/1", "reserved"),
        ("https://other.example/b/,town/1", "is not under https://towns.example"),
    ],
)
def test_a_bad_line_is_refused_by_its_number(project, driver, line, cause):
    driver.run()
    declare(project, "/a/,town/1", line)
    with pytest.raises(InputError, match=r"redirects\.csv:3: ") as error:
        driver.plan()
    assert cause in str(error.value)


@on_sqlite
def test_the_table_may_be_saved_as_people_do_or_be_a_query(project, driver):
    declare(project, "", "To;Note; FROM ", "town/1;moved;/a/", header="Our redirects")
    driver.run()
    assert redirects(project) == {"/a/": ONE}
    project.config["tables"] = {"towns": "towns.csv"}
    query = "SELECT '/t/' || id || '/' AS \"from\", 'town/' || id AS \"to\" FROM towns"
    project.config["redirects"] = {"query": query}
    project.save()
    driver.run()
    assert sound(project)["/t/2/"] == TWO
    assert not driver.run().is_new


@on_sqlite
def test_a_redirect_waits_for_its_page_and_goes_with_it(project, driver):
    set_column(project, "after", {1: "2999-01-01"})
    configure_towns(project, publish_after="row.after")
    declare(project, "/a/,town/1", "/b/,town/2")
    driver.run()
    assert sound(project) == {"/b/": TWO}
    town(project, 1)["after"] = ""
    project.rows.remove(town(project, 2))
    project.save()
    assert "row 3: town/2 has been removed" in driver.run().summary.problems[0]
    assert sound(project) == {"/a/": ONE}


@on_sqlite
@pytest.mark.parametrize("aliases", [[], ["/t/{{ row.id }}/"]])
def test_a_newcomer_does_not_take_a_redirected_url_until_its_line_goes(project, driver, aliases):
    configure_towns(project, aliases=aliases)
    declare(project, "/region-1/new/,town/1", "/region-1/newer/,town/1")
    driver.run()
    for number, name in ((20, "New"), (21, "Newer")):
        project.rows.append({**project.rows[0], "id": str(number), "name": name})
    declare(project, "/region-1/new/,town/1")
    driver.run()
    assert [driver.page(f"town/{n}").path for n in (20, 21)] == [
        "/region-1/new-20/",
        "/region-1/newer/",
    ]
    lines = {old: new for old, new in sound(project).items() if not old.startswith("/t/")}
    assert lines == {"/region-1/new/": ONE}


@on_sqlite
@pytest.mark.parametrize(
    ("into", "alias"),
    [("4", ""), ("4", "/t/1/"), ("4", ONE), ("4", ONE[:-1]), ("https://other.example/x", ONE[:-1])],
)
def test_a_row_that_was_only_a_redirect_gets_its_own_url(project, driver, into, alias):
    set_column(project, "into", {1: into})
    set_column(project, "was", {1: alias})
    aliases = ["{{ row.was or '' }}"] if alias else []
    configure_towns(project, redirect_to="row.into", aliases=aliases)
    driver.run()
    assert f"url={FOUR if into == '4' else into}" in html(project, ONE)
    set_column(project, "into", {})
    project.save()
    driver.run()
    assert driver.page("town/1").path == ONE
    assert ONE not in sound(project)


@on_sqlite
def test_a_row_that_was_only_a_redirect_ends_as_a_line_does(project, driver):
    set_column(project, "into", {1: "4", 7: "4"})
    configure_towns(project, redirect_to="row.into")
    driver.run()
    set_column(project, "into", {7: "4", 4: "99"})
    project.rows.remove(town(project, 1))
    project.save()
    driver.run()
    assert redirects(project) == {"/region-1/town-7/": FOUR}


@on_sqlite
def test_a_newcomer_does_not_take_the_url_of_a_row_that_is_only_a_redirect(project, driver):
    set_column(project, "into", {1: "4"})
    configure_towns(project, redirect_to="row.into")
    driver.run()
    project.rows.append({**town(project, 1), "id": 20, "into": ""})
    project.save()
    driver.run()
    assert driver.page("town/20").path == "/region-1/town-1-20/"
    assert sound(project) == {ONE: FOUR}


@on_sqlite
def test_a_row_keeps_its_aliases_from_a_newcomer_as_it_becomes_a_page(project, driver):
    set_column(project, "into", {1: "4"})
    set_column(project, "was", {1: "/region-1/new/"})
    configure_towns(project, redirect_to="row.into", aliases=["{{ row.was or '' }}"])
    driver.run()
    set_column(project, "into", {})
    project.rows.append({**town(project, 4), "id": 20, "name": "New"})
    project.save()
    assert not driver.run().summary.problems
    assert driver.page("town/20").path == "/region-1/new-20/"
    assert sound(project) == {"/region-1/new/": ONE}


@on_sqlite
def test_a_typo_in_its_target_leaves_a_row_that_is_only_a_redirect_as_it_is(project, driver):
    set_column(project, "into", {1: "4"})
    configure_towns(project, redirect_to="row.into", aliases=["/t/{{ row.id }}"])
    driver.run()
    before = sound(project)
    assert before[ONE] == before["/t/1/"] == FOUR
    set_column(project, "into", {1: "99"})
    project.save()
    [problem] = driver.run().summary.problems
    assert "redirect_to" in problem
    assert sound(project) == before
    project.rows.remove(town(project, 1))
    project.save()
    driver.run()
    assert not {ONE, "/t/1/"} & sound(project).keys()


@on_sqlite
def test_a_bad_row_does_not_claim_the_aliases_of_a_row_that_leads_to_it(project, driver):
    set_column(project, "into", {1: "4"})
    configure_towns(project, redirect_to="row.into", aliases=["/t/{{ row.id }}/"])
    driver.run()
    town(project, 4)["population"] = "many"
    project.save()
    assert not driver.run().summary.problems
    assert driver.statuses()["failed"] == 1
    assert redirects(project)["/t/1/"] == FOUR


@on_sqlite
def test_a_newcomer_does_not_take_an_alias_that_leads_off_the_site(project, driver):
    set_column(project, "into", {1: "https://other.example/x"})
    set_column(project, "was", {1: "/region-1/new/"})
    configure_towns(project, redirect_to="row.into", aliases=["{{ row.was or '' }}"])
    driver.run()
    new = {"id": 20, "name": "New", "region": "Region 1", "into": "", "was": ""}
    project.rows.append({**town(project, 4), **new})
    project.save()
    driver.run()
    assert driver.page("town/20").path == "/region-1/new-20/"
    assert "url=https://other.example/x" in html(project, "/region-1/new/")


@on_sqlite
def test_a_removed_row_can_be_redirected_in_the_same_run(project, driver):
    driver.run()
    project.rows.remove(town(project, 1))
    declare(project, f"{ONE},town/2")
    driver.run()
    assert sound(project) == {ONE: TWO}


@on_sqlite
def test_a_link_to_a_redirected_url_leads_straight_to_the_page(project, driver):
    project.write("templates/town.html", '<h1>{{ row.name }}</h1><a href="/a/">There</a>')
    declare(project, "/a/,town/1")
    driver.run()
    assert f'<a href="{ONE}">There</a>' in html(project, TWO)
    declare(project, "/a/,town/4")
    driver.run()
    assert f'<a href="{FOUR}">There</a>' in html(project, TWO)


@on_sqlite
def test_aliases_lead_to_their_page_and_change_nothing_else(project, driver):
    set_column(project, "was", {1: "/first/", 2: FOUR, 3: "/first/"})
    project.save()
    driver.run()
    dates = listed(project)
    configure_towns(project, aliases=["/t/{{ row.id }}.php", "{{ row.was or '' }}"])
    summary = driver.run().summary
    assert (summary.changed, listed(project)) == (0, dates)
    assert summary.problems == [
        f"towns.csv, row 3: aliases: {FOUR} is the URL of town/4",
        "towns.csv, row 4: aliases: /first/ is also an alias of town/1",
    ]
    assert len(found := sound(project)) == 13
    assert (found["/t/2.php"], found["/first/"]) == (TWO, ONE)
    assert f"url={TWO}" in (project.public / "t/2.php").read_text()

    town(project, 2)["population"] = "many"
    project.save()
    driver.run()
    assert redirects(project) == found


def test_a_page_becomes_a_redirect_and_comes_back(project, driver):
    set_column(project, "into", {5: "5", 12: "2"})
    configure_towns(project, redirect_to="row.into", aliases=["/t/{{ row.id }}/"])
    driver.run()
    assert sound(project)["/region-3/town-12/"] == TWO
    town(project, 1)["name"] = "Moved"
    project.save()
    driver.run()
    set_column(project, "into", {1: "4", 4: "town/2", 7: "https://other.example/x"})
    project.save()
    assert driver.run().summary.redirected == 3
    found = redirects(project)
    assert {found[path] for path in (ONE, "/region-1/moved/", FOUR, "/t/1/", "/t/4/")} == {TWO}
    assert "url=https://other.example/x" in html(project, "/region-1/town-7/")
    assert not {FOUR, "/region-1/moved/"} & listed(project).keys()

    # Deleting a merged row does not end its redirect.
    project.rows.remove(town(project, 4))
    set_column(project, "into", {})
    project.save()
    driver.run()
    found = sound(project)
    assert (found[FOUR], found[ONE]) == (TWO, "/region-1/moved/")


@on_sqlite
@pytest.mark.slow
def test_a_page_stays_while_its_target_is_unusable_or_not_live(project, driver):
    set_column(project, "after", {2: "2999-01-01"})
    set_column(project, "into", {})
    configure_towns(project, redirect_to="row.into", publish_after="row.after")
    driver.run()
    set_column(project, "into", {1: "2", 3: "99", 4: "5", 5: "4"})
    project.save()
    problems = driver.run().summary.problems
    assert [problem.partition(":")[0][-5:] for problem in problems] == ["row 4", "row 5", "row 6"]
    assert "loop: town/4 -> town/5 -> town/4" in problems[1]
    assert (len(listed(project)), sound(project)) == (15, {})
    town(project, 2)["after"] = ""
    project.save()
    driver.run()
    assert sound(project) == {ONE: TWO}


@on_sqlite
def test_a_removed_page_leads_to_its_parent_until_its_row_is_back(project, driver):
    configure_towns(project, on_remove="parent", aliases=["/t/{{ row.id }}/"])
    driver.run()
    row = project.rows.pop(0)
    project.save()
    driver.run()
    assert (sound(project)[ONE], redirects(project)["/t/1/"]) == ("/region-1/", "/region-1/")
    project.rows.append({**row, "id": "20"})
    for other in project.rows:
        other["population"] = 5
    project.save()
    driver.run()
    assert (driver.page("town/20").path, sound(project)[ONE]) == (
        "/region-1/town-1-20/",
        "/region-1/",
    )
    project.rows.append(row)
    project.save()
    driver.run()
    assert (driver.page("town/1").path, redirects(project)["/t/1/"]) == (ONE, ONE)
    assert "<h1>Town 1</h1>" in html(project, ONE)


@on_sqlite
@pytest.mark.parametrize("fate", ["merged", "removed", "bad", "leads nowhere"])
def test_a_deleted_line_ends_whatever_befalls_its_page_in_the_same_plan(project, driver, fate):
    set_column(project, "into", {})
    configure_towns(
        project, redirect_to="row.into", on_remove="parent", aliases=["/t/{{ row.id }}/"]
    )
    declare(project, "/a/,town/1", "/bare,town/1", "/bar,town/2")
    driver.run()
    if fate == "removed":
        project.rows.remove(town(project, 1))
    elif fate == "bad":
        town(project, 1)["population"] = "many"
    else:
        town(project, 1)["into"] = "4" if fate == "merged" else "99"
    declare(project, "/bar,town/2")
    driver.run()
    found = redirects(project)
    assert not {"/a/", "/bare", "/bare/"} & found.keys()
    assert found["/t/1/"] == {"merged": FOUR, "removed": "/region-1/"}.get(fate, ONE)


@on_sqlite
def test_a_page_that_a_person_takes_down_takes_its_redirects_with_it(project, driver):
    declare(project, "/a/,town/1")
    driver.run()
    page_id = driver.page("town/1").id
    rollback.restore(driver.worker(), {page_id: None}, "unpublish")
    assert sound(project) == {}
    rollback.release(driver.worker(), [page_id])
    driver.run()
    assert sound(project) == {"/a/": ONE}


@on_sqlite
def test_a_line_over_a_moved_pages_url_only_borrows_it(project, driver):
    driver.run()
    town(project, 1)["name"] = "Moved"
    declare(project, f"{ONE},town/2")
    driver.run()
    assert sound(project) == {ONE: TWO}
    declare(project)
    driver.run()
    assert sound(project) == {ONE: "/region-1/moved/"}


def test_losing_most_redirects_is_held(project, driver):
    lines = [f"/old/{number}/,town/1" for number in range(30)]
    for kept, is_held in ((30, False), (16, False), (2, True)):
        declare(project, *lines[:kept])
        assert driver.run().held == is_held
    assert len(redirects(project)) == 16
    assert driver.plan("operator").confirmed
    driver.run()
    assert len(sound(project)) == 2


@on_sqlite
def test_a_rollback_brings_back_a_page_that_became_a_redirect(project, driver):
    configure_towns(project, on_remove="parent")
    driver.run()
    del project.rows[0]
    project.save()
    driver.run()
    assert command(project, "rollback", "town/1").code == 0
    assert (sound(project), "<h1>Town 1</h1>" in html(project, ONE)) == ({}, True)


@on_sqlite
def test_old_urls_go_along_to_a_new_destination(project, driver):
    driver.run()
    town(project, 1)["name"] = "Moved"
    project.save()
    driver.run()
    project.config["destination"] = {"path": "elsewhere"}
    project.save()
    assert driver.plan().held
    driver.plan("operator")
    driver.run()
    assert sound(project) == {ONE: "/region-1/moved/"}


def test_staging_reads_productions_urls_as_its_own(project):
    staging = {"base_url": "https://staging.example/x", "destination": {"path": "stage"}}
    project.config["environments"] = {"staging": staging}
    declare(project, f"https://towns.example/a/,https://towns.example{ONE}")
    assert command(project, "run", "--env", "staging").code == 0
    assert f"/x/a/ /x{ONE} 301" in (project.directory / "stage/_redirects").read_text()
