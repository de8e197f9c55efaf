"""Finding what became of a page from Dagster's UI alone, in a real browser, under `up`."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.stack import Stack
from seo_pipeline_tests.support.steps import town

URL = "https://towns.example/region-2/town-5/"


@pytest.mark.timeout(1200)
def test_a_changed_cell_and_a_failed_page_are_traced(project, browser):
    project.config["deploy"] = {"max_wait": "0s", "min_interval": "0s"}
    project.config["queue"] = {"retention": "1s"}
    project.save()
    first_runs = command(project, "run", "--json").site["run_ids"]
    tab = browser.new_page(viewport={"width": 1600, "height": 1200})
    tab.set_default_timeout(120_000)

    def see(path, *texts):
        """Open a screen until it has all these texts, as a person would reload it."""

        def has_them():
            tab.goto(stack.url + path)
            tab.get_by_text("Overview").first.wait_for()
            for _ in range(20):
                if all(text in tab.inner_text("body") for text in texts):
                    return True
                tab.wait_for_timeout(250)

        stack.wait(f"{texts} at {path}", has_them)

    def set_population(people, last_job):
        """Wait with the UI closed, since it would take half the machine from the runs."""
        tab.goto("about:blank")
        earlier = {run.run_id for run in stack.runs()}
        town(project, 5)["population"] = people
        project.save()

        def has_ended():
            return any(r.is_finished and r.run_id not in earlier for r in stack.runs(last_job))

        stack.wait(f"a run of {last_job}", has_ended)

    with closing(Stack(project)) as stack:
        stack.start()
        set_population(777, "towns_deploy")
        see("/assets/towns/deploy", "town/5", URL, "population: 1005 → 777", "is live")
        deploy = stack.runs("towns_deploy")[0]
        tab.get_by_role("row", name="carries_run_1").get_by_role("link").last.click()
        expect(tab.get_by_text("towns_pages").first).to_be_visible(timeout=120_000)
        assert stack.runs("towns_pages")[0].run_id in tab.url
        see(f"/runs/{deploy.run_id}", "town/5")

        set_population("many", "towns_plan")
        partition = "/assets/towns/published?view=partitions&partition=town%2F0000"
        see(partition, "town/5", "towns.csv, row", "'many'", "1 failed")
        tab.goto(tab.get_by_role("link", name=f":{stack.console_port}/sites").get_attribute("href"))
        assert tab.locator("[data-row] a").all_inner_texts() == ["Town 5"]
        see(
            "/assets/towns/published?view=checks&checkDetail=no_dead_letters",
            "Failed",
            "town/5",
            "'many'",
        )

        set_population(778, "towns_deploy")
        see("/assets/towns/deploy", "town/5", "population: 777 → 778")
        see("/assets/towns/published?view=checks&checkDetail=no_dead_letters", "Passed")
        stack.wait(
            "the first deploy's run to be pruned",
            lambda: not stack.instance.has_run(first_runs[-1]),
        )
