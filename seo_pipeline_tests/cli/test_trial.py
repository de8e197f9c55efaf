import json

import pytest

from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.model_server import Fault, ModelServer
from seo_pipeline_tests.support.outcomes import on_sqlite, writes
from seo_pipeline_tests.support.written_site import (
    SEO,
    by_first_word,
    towns,
    with_model,
    with_section,
)

INVENTED = "It lies on **Lake Geneva**, and has 95,000 people. <script>x()</script>"


@pytest.fixture
def server(project):
    with ModelServer() as server:
        with_model(project, server)
        with_section(project, "intro", "Introduce the town {{ row.name }}")
        with_section(project, "seo", "Title {{ row.name }}: {{ sections.intro }}", fields=SEO)
        project.write("bold.txt", "Praise the town {{ row.name }} in {{ parent.title }}")
        project.write("templates/town.html", "<h1>{{ row.name }}</h1>{{ sections.intro }}")
        checks = {"ungrounded_claims": "review", "thin_content": "off", "near_duplicate": "off"}
        towns(project).update(review="flagged", checks=checks)
        project.rows[6]["notes"] = "It has a mill."
        project.save()
        seo = {"title": "A <i>town</i>", "description": "It is a town."}
        server.script = by_first_word(Introduce="It is a town.", Praise=INVENTED, Title=seo)
        yield server


def tried(project, *args, code=0):
    result = command(project, "try", "town", "--json", *args)
    assert result.code == code, result
    return json.loads(result.out)


@pytest.mark.slow
def test_a_trial_compares_prompts_and_a_run_buys_none_of_it_again(project, database_url, server):
    report = tried(project, "--rows", 3, "--prompt", "intro=bold.txt")
    current, bold = report["prompts"]
    assert (report["calls"], len(server.calls), report["pages_of_type"]) == (12, 12, 12)
    assert (current["outcomes"], bold["outcomes"]) == ({"passes": 3}, {"review": 3})
    assert bold["findings"].items() >= {"ungrounded_claims": 3, "ungrounded_numbers": 3}.items()
    names = [page["page"] for page in current["pages"]]
    assert names == [page["page"] for page in bold["pages"]] and "town/7" in names
    assert "in Towns in Region" in bold["pages"][0]["sections"]["intro"]["prompt"]

    tokens = sum(own["input_tokens"] + own["output_tokens"] for own in (current, bold))
    assert tokens == sum(call.tokens for call in server.calls)
    assert bold["cost"] == pytest.approx((bold["input_tokens"] + 2 * bold["output_tokens"]) / 1000)
    assert bold["projected_cost"] == pytest.approx(bold["cost"] * 4)
    assert report["spent"] == pytest.approx(current["cost"] + bold["cost"])
    assert not project.public.exists()
    assert command(project, "status", "--json").site["planned"] is False

    again = tried(project, "--rows", 3, "--prompt", f"intro={project.directory}/bold.txt")
    assert (again["calls"], again["prompts"][1]["pages"]) == (0, bold["pages"])

    towns(project)["sections"]["intro"]["prompt"] = "bold.txt"
    project.save()
    result = command(project, "run", "--json")
    assert len(server.calls) == result.site["models"]["writer"]["calls"] == 12 + 9 * 2


@on_sqlite
def test_a_trial_changes_nothing_of_a_live_site_even_while_it_is_paused(project, driver, server):
    driver.run()
    before, job = writes(project), driver.job("town/7")
    assert command(project, "pause", "--reason", "a test").code == 0
    result = command(project, "try", "town", "--rows", 50, "--prompt", "intro=bold.txt")
    assert result.code == 0
    assert "intro=bold.txt: 12 review" in result.out and "made 24 calls" in result.out
    assert "the facts do not support “" in result.out
    assert (writes(project), driver.job("town/7")) == (before, job)
    assert driver.plan().summary.changed == 0


def test_a_trial_pays_the_judge_and_a_run_does_not_pay_it_again(project, server):
    del project.rows[1:]
    towns(project)["checks"]["ungrounded_claims"] = {"severity": "review", "model": "writer"}
    project.save()
    write = server.script

    def script(prompt, number):
        claims = json.loads(prompt)["claims"] if prompt.startswith("{") else ()
        rulings = {number: {"words": "", "verdict": "unsure"} for number in claims}
        return json.dumps(rulings) if claims else write(prompt, number)

    server.script = script
    report = tried(project)
    assert (report["calls"], report["prompts"][0]["outcomes"]) == (4, {"review": 1})
    assert report["prompts"][0]["projected_cost"] == pytest.approx(report["spent"])
    assert command(project, "run", "--json").site["jobs"]["ready_for_review"] == 1
    assert len(server.calls) == 4


@pytest.mark.parametrize(
    ("reply", "calls", "cause"),
    [(Fault(finish="length"), 2, "cut off"), (Fault(401), 1, "the model writer is stopped")],
)
def test_a_prompt_that_fails_is_reported_beside_the_others(project, server, reply, calls, cause):
    tried(project, "--rows", 1)
    server.script = lambda prompt, number: reply
    file = project.directory / "report.html"
    options = "--rows", 1, "--prompt", "intro=bold.txt", "--html", file
    current, bold = tried(project, *options, code=1)["prompts"]
    assert (current["outcomes"], bold["outcomes"]) == ({"passes": 1}, {"fails": 1})
    assert cause in bold["pages"][0]["errors"]["sections.intro"] and cause in file.read_text()
    assert (bold["projected_cost"], bold["retries"]) == (None, calls - 1)
    assert len(server.calls) == 2 + calls


def test_a_trial_keeps_to_the_days_spend(project, server):
    project.config["models"]["writer"]["max_spend_per_day"] = 0.9
    project.save()
    report = tried(project, "--rows", 12, code=1)
    assert 0 < report["spent"] <= 0.9
    assert "max_spend_per_day" in json.dumps(report["prompts"])


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["twon"], "did you mean 'town'"),
        (["region"], "region has no `sections` to try"),
        (["town", "--prompt", "bold.txt"], "write --prompt as SECTION=FILE"),
        (["town", "--prompt", "inrto=bold.txt"], "did you mean 'intro'"),
        (["town", "--prompt", "intro=lost.txt"], "lost.txt is not a file"),
        (["town", "--prompt", "intro=bad.txt"], "bad.txt:1: row has no column 'nmae'"),
        (["town", "--prompt", "intro=seo.txt"], "'sections.intro' does not exist here"),
        (["town", "--html", "no/such/folder/report.html"], "a folder that exists"),
    ],
)
def test_a_mistake_is_refused_before_any_call(project, server, args, cause):
    project.write("bad.txt", "{{ row.nmae }}")
    result = command(project, "try", *args)
    assert (result.code, server.calls) == (2, [])
    assert cause in result.err


def test_the_report_sets_the_prompts_side_by_side_in_a_browser(project, server, browser):
    file = project.directory / "report.html"
    report = tried(project, "--rows", 2, "--prompt", "intro=bold.txt", "--html", file)
    page = browser.new_page()
    page.goto(file.as_uri())
    current, bold = page.locator("section:nth-of-type(2) tbody tr").first.locator("td").all()
    assert current.bounding_box()["y"] == bold.bounding_box()["y"]
    assert (current.locator("mark").count(), current.locator(".text").inner_text()) == (
        0,
        "It is a town.",
    )
    assert {"Lake Geneva", "95,000"} <= set(bold.locator("mark").all_inner_texts())
    assert "<script>x()</script>" in bold.inner_text() and "A <i>town</i>" in page.inner_text(
        "body"
    )
    assert page.locator("script, i").count() == 0
    projected = page.locator(".summary tr").last.locator("td").all_inner_texts()
    assert list(map(float, projected)) == [
        pytest.approx(own["projected_cost"], rel=0.05) for own in report["prompts"]
    ]
