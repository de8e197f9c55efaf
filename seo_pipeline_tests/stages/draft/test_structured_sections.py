"""Sections with fields, sections that print sections, and sections outside the body."""

import json

import pytest
from selectolax.lexbor import LexborHTMLParser

from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations import review
from seo_pipeline.operations.stale_sections import refresh
from seo_pipeline_tests.support.commands import command
from seo_pipeline_tests.support.edits import save_edit
from seo_pipeline_tests.support.model_server import Fault, ModelServer
from seo_pipeline_tests.support.outcomes import html, on_sqlite, publish
from seo_pipeline_tests.support.written_site import (
    FAQ,
    SEO,
    bills,
    by_first_word,
    findings,
    towns,
    with_model,
    with_section,
)

TEMPLATE = """<h1>{{ sections.seo.title }}</h1>{{ sections.intro }}
{% for item in sections.faq %}<h2>{{ item.question }}</h2>{{ item.answer }}{% endfor %}"""
PAGE = "/region-1/town-1/"
ITEMS = [
    {"question": "Is it <b>small</b>?", "answer": "It is **small**."},
    {"question": "Where is it?", "answer": "In its region."},
]


@pytest.fixture
def server(project):
    del project.rows[1:]
    with ModelServer() as server:
        with_model(project, server)
        project.write("voice.txt", "You write for {{ site.title }}.")
        with_section(project, "seo", "Title this: {{ sections.intro }}", fields=SEO)
        with_section(project, "faq", "Ask about {{ row.name }}", fields=FAQ, system="voice.txt")
        with_section(project, "intro", "Introduce {{ row | facts(without='population') }}")
        towns(project).update(
            label="{{ row.name }}",
            title="{{ sections.seo.title }}",
            description="{{ sections.seo.description }}",
            structured_data={"@type": "FAQPage", "mainEntity": "{{ sections.faq | questions }}"},
            review="flagged",
        )
        project.write("templates/town.html", TEMPLATE)
        project.save()
        answer(server)
        yield server


def answer(server, **replies):
    seo = {"title": "A town & its people", "description": "What the town is like."}
    usual = {"Introduce": "A *quiet* town.", "Title": seo, "Ask": {"items": ITEMS}}
    server.script = by_first_word(**usual | replies)


def asked(server, since=0):
    return sorted(call.prompt.split()[0] for call in server.calls[since:])


def edit(driver, **fields):
    named = {name.replace("_", "."): text for name, text in fields.items()}
    assert save_edit(driver.worker(), driver.page("town/1").id, None, named).done


@on_sqlite
@pytest.mark.slow
@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_page_gets_its_title_and_an_faq_from_a_model(project, driver, server, provider):
    project.config["models"]["writer"]["provider"] = provider
    project.save()
    assert bills(driver)["writer"]["calls"] == 3
    publish(project, driver)

    page = LexborHTMLParser(html(project, PAGE))
    assert page.css_first("title").text().startswith("A town & its people")
    assert page.css_first("meta[name=description]").attrs["content"] == "What the town is like."
    assert [h2.text() for h2 in page.css("main h2")] == ["Is it <b>small</b>?", "Where is it?"]
    assert page.css_first("main strong").text() == "small"
    scripts = [json.loads(tag.text()) for tag in page.css("script[type='application/ld+json']")]
    (faq,) = [data for data in scripts if data["@type"] == "FAQPage"]
    assert faq["mainEntity"][0] == {
        "@type": "Question",
        "name": "Is it <b>small</b>?",
        "acceptedAnswer": {"@type": "Answer", "text": "It is small."},
    }
    hub = LexborHTMLParser(html(project, "/region-1/"))
    assert hub.css_first(f".children a[href='{PAGE}']").text() == "Town 1"

    calls = {call.prompt.split()[0]: call for call in server.calls}
    assert calls["Title"].prompt == "Title this: A *quiet* town."
    assert calls["Introduce"].prompt == "Introduce id: 1\nname: Town 1\nregion: Region 1"
    assert calls["Ask"].system.startswith("You write for Town Guide.")
    assert list(calls["Ask"].schema["properties"]) == ["items"]
    assert bills(driver)["writer"]["calls"] == 0


@on_sqlite
def test_a_change_buys_only_the_sections_that_it_reaches(project, driver, server):
    driver.run()
    project.rows[0]["population"] = 7
    project.write("templates/town.html", TEMPLATE + "{{ row.population }}")
    publish(project, driver)
    assert len(server.calls) == 3

    project.write("voice.txt", "Be brief.")
    driver.run()
    assert "section faq (voice.txt)" in command(project, "explain", "town/1").out
    assert asked(server, 3) == ["Ask"]

    project.rows[0]["notes"] = "It has a mill."
    project.save()
    assert bills(driver)["writer"]["calls"] == 2
    driver.run()
    assert asked(server, 4) == ["Introduce"]  # the same words, so the title stands

    answer(server, Introduce="A busy town.")
    review.regenerate(driver.worker(), {driver.page("town/1").id: None}, "Shorter")
    driver.run()
    assert asked(server, 5) == ["Ask", "Introduce", "Title"]
    assert all(call.prompt.endswith("Shorter") for call in server.calls[5:])


@on_sqlite
def test_a_reply_that_breaks_its_schema_is_asked_for_once_more(project, driver, server):
    answer(server, Ask={"items": [{"question": "Why?"}]})
    driver.run()
    job = driver.job("town/1")
    assert (job.status, asked(server).count("Ask")) == ("failed", 2)
    assert json.loads(job.errors) == {
        "sections.faq": "the reply breaks its schema: items.0 lacks 'answer'"
    }
    assert not (project.public / PAGE.strip("/")).exists()

    replies = iter(["Sure!", {"items": ITEMS}])
    answer(server, Ask=lambda prompt: next(replies))
    assert command(project, "run", "--redo", "render").code == 0
    assert "Where is it?" in html(project, PAGE)
    assert asked(server).count("Introduce") == 1


@on_sqlite
def test_every_field_is_checked_and_no_section_vouches_for_another(project, driver, server):
    seo = {"title": "A town of 95,000", "description": "What the town is like."}
    items = [ITEMS[0], {"question": "Why?", "answer": "I cannot answer that."}]
    answer(server, Introduce="It has 95,000 people.", Title=seo, Ask={"items": items})
    driver.run()
    assert driver.job("town/1").status == "ready_for_review"
    held = {(f.check, f.field) for f in findings(driver, "town/1") if f.severity == "review"}
    assert held == {
        ("ungrounded_numbers", "sections.intro"),
        ("ungrounded_numbers", "sections.seo.title"),
        ("model_refusal", "sections.faq.1.answer"),
    }

    edit(driver, body="<h1>Town 1</h1><p>A person wrote all of these words.</p>")
    driver.run()
    held = {f.field for f in findings(driver, "town/1") if f.severity == "review"}
    assert held == {"sections.seo.title", "sections.faq.1.answer"}  # the head still shows them


def test_an_edited_field_stays_with_the_others_that_the_editor_saw(project, driver, server):
    towns(project)["refresh_after"] = "30d"
    project.save()
    items = [item | {"answer": "It has 95,000 people."} for item in ITEMS]
    answer(server, Ask={"items": items})
    driver.run()

    edit(driver, sections_faq_0_answer="It had 300 in 1900.")
    driver.run()
    held = [f.field for f in findings(driver, "town/1") if f.severity == "review"]
    assert (driver.job("town/1").status, held) == ("ready_for_review", ["sections.faq.1.answer"])
    edit(driver, sections_faq_1_answer="By the river.")
    driver.run()

    answer(server, Ask={"items": [{"question": "Other?", "answer": "Other."}]})
    driver.pass_time(31 * 86400)
    refresh(driver.worker())
    driver.run()
    assert "<h2>Where is it?</h2><p>By the river.</p>" in html(project, PAGE)
    assert "It had 300 in 1900." in html(project, PAGE)
    assert (asked(server).count("Ask"), refresh(driver.worker())) == (1, 0)
    with pytest.raises(InputError, match=r"no field 'sections\.faq'"):
        edit(driver, sections_faq="All of it.")

    towns(project)["sections"]["faq"]["fields"] = [{**FAQ[0], "tip": "text"}]
    answer(server, Ask={"items": [item | {"tip": "Go."} for item in ITEMS]})
    publish(project, driver)
    assert "outdated_edit" in [finding.check for finding in findings(driver, "town/1")]
    assert "By the river." in html(project, PAGE)


@on_sqlite
def test_an_edited_section_is_what_the_next_prompt_prints(project, driver, server):
    driver.run()
    edit(driver, sections_intro="A town on a hill.")
    assert bills(driver)["writer"]["calls"] == 1
    driver.run()
    assert [call.prompt for call in server.calls[3:]] == ["Title this: A town on a hill."]
    assert driver.job("town/1").status == "succeeded"


@on_sqlite
def test_an_edited_title_gives_way_when_the_facts_behind_its_section_change(
    project, driver, server
):
    driver.run()
    edit(driver, title="A town with no mill")
    driver.run()
    project.rows[0]["notes"] = "It has a mill."
    publish(project, driver)
    shown = json.loads(command(project, "review", "show", "town/1", "--json").out)
    assert (shown["status"], shown["content"]["title"]) == (
        "ready_for_review",
        "A town & its people",
    )


@on_sqlite
def test_a_prompt_that_takes_a_section_apart_is_billed_and_counts_as_support(
    project, driver, server
):
    project.write("seo.txt", "Title for 1850: {{ sections.intro.splitlines() | first }}")
    answer(server, Title={"title": "A town of 1850", "description": "What the town is like."})
    assert bills(driver)["writer"]["calls"] == 3
    driver.run()
    edit(driver, description="By a person.")
    driver.run()
    assert "By a person." in html(project, PAGE)


@on_sqlite
def test_each_section_has_its_own_second_try_and_a_list_may_be_empty(project, driver, server):
    intros = iter([Fault(500), Fault(finish="length"), "A town."])
    titles = iter(["Sure!", {"title": "A quiet town", "description": "What the town is like."}])
    answer(
        server, Introduce=lambda _: next(intros), Title=lambda _: next(titles), Ask={"items": []}
    )
    driver.run()
    assert driver.job("town/1").status == "succeeded"
    assert LexborHTMLParser(html(project, PAGE)).css("main h2") == []


def test_a_preview_stands_in_for_fields_that_are_not_written(project, server):
    project.write("templates/town.html", TEMPLATE + "{{ sections.faq[4].answer }}")
    result = command(project, "render", "town/1")
    assert (result.code, server.calls) == (0, [])
    assert "<h1>A model writes this section when the page is drafted.</h1>" in result.out


@on_sqlite
def test_a_page_cannot_print_a_group_of_fields_but_a_prompt_can(project, driver, server):
    project.write("seo.txt", "Title this: {{ sections.faq }}")
    project.write("templates/town.html", "<h1>Town</h1>{{ sections.faq }}")
    driver.run()
    assert "sections.faq has `fields`" in json.loads(driver.job("town/1").errors)["template"]
    assert "\n\nquestion: Where is it?\nanswer: In its region." in server.calls[-1].prompt


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            {"label": None},
            "title: it uses a section, so other pages cannot show it; give a `label`",
        ),
        ({"label": "{{ sections.intro }}"}, "label: 'sections' does not exist here"),
        ({"url": "/{{ sections.seo.title }}/"}, "url: 'sections' does not exist here"),
        ({"title": "{{ sections.seo.titel }}"}, "did you mean 'title'"),
        ({"intro.txt": "{{ sections.seo.title }}"}, "print each other in a cycle"),
        ({"intro.txt": "{{ sections.intro }}"}, "'sections.intro' does not exist here"),
        ({"intro.txt": "{{ sections | facts }}"}, "must name each section that it prints"),
        ({"voice.txt": "{{ row.nmae }}"}, "voice.txt:1: row has no column 'nmae'"),
        ({"faq": {"system": "lost.txt"}}, "lost.txt is not a file"),
        ({"faq": {"fields": {"title": "txt"}}}, "did you mean 'text'"),
        ({"faq": {"fields": ["text", "text"]}}, "a list gives the shape of one item"),
        ({"faq": {"fields": "text"}}, "must name fields"),
        ({"faq": {"fields": {}}}, "must name fields"),
        ({"faq": {"fields": {"a": None}}}, "must be text, markdown, a list or fields"),
        ({"faq": {"fields": {"a.b": "text"}}}, "'a.b' cannot name a field"),
        ({"faq": {"fields": [[[[["text"]]]]]}}, "nested 4 deep at most"),
        ({"checks": {"ungrounded_claims": {"model": "writre"}}}, "did you mean 'writer'"),
    ],
)
def test_a_mistake_is_refused_before_any_call(project, server, change, cause):
    ((name, value),) = change.items()
    if name.endswith(".txt"):
        project.write(name, value)
    elif name == "faq":
        towns(project)["sections"]["faq"] |= value
    else:
        towns(project)[name] = value
    project.save()
    result = command(project, "plan")
    assert (result.code, server.calls) == (2, [])
    assert cause in result.err
