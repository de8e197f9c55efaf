from datetime import UTC, date, datetime

import pytest

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.content.templates.evaluation import MissingName
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.domain.errors import PageError

ALL = {"url", "title", "row"}


def make(body="<h1>{{ row.name }}</h1>", files=(), site=(), **settings):
    page_type = {
        "source": "t.csv",
        "key": "id",
        "url": "/{{ row.name | slug }}",
        "title": "{{ row.name }}",
        "description": "About\n  {{ row.name }} ",
        "template": "./t/page.html",
    }
    config = SiteConfig.model_validate(
        {"name": "s", "base_url": "https://s.example", "page_types": {"p": page_type | settings}}
        | dict(site)
    )
    return PageTemplates(config, "p", {"t/page.html": body, **dict(files)})


def context(**row):
    return {"row": {"name": "A", **row}, "parent": None, "refs": {"hub": None}}


def test_a_cell_stays_text_in_every_field():
    name = "Mo's 9\" Pies & {{ 7*7 }} </script>"
    templates = make(structured_data={"@type": "Thing", "name": "{{ row.name }}!"})
    content = templates.render(context(name=name))
    assert (content.title, content.description) == (name, f"About {name}")
    assert content.body == "<h1>Mo&#39;s 9&#34; Pies &amp; {{ 7*7 }} &lt;/script&gt;</h1>"
    assert content.structured_data["name"] == f"{name}!"
    assert templates.path(context(name=name)) == "/mos-9-pies-7-7-script/"


def test_structured_data_keeps_types_and_drops_what_is_empty():
    spec = {
        "@type": "Place",
        "count": "{{ row.count }}",
        "open": "{{ row.count > 0 }}",
        "since": "{{ row.since }}",
        "maybe": "{{ 'x' if row.count }}",
        "geo": {"@type": "GeoCoordinates", "latitude": "{{ row.none }}"},
        "sameAs": ["{{ row.none }}", "{{ row.link }}", "https://x.example/{{ row.count }}"],
        "name": "{{ row.name }}",
    }
    row = context(name="Data: 1", count=0, none=None, since=date(2020, 1, 2), link="javascript:x")
    assert make(structured_data=spec).render(row).structured_data == {
        "@context": "https://schema.org",
        "@type": "Place",
        "count": 0,
        "open": False,
        "since": "2020-01-02",
        "sameAs": ["https://x.example/0"],
        "name": "Data: 1",
    }


def test_a_script_url_from_a_cell_is_no_link():
    content = make('<a href="{{ row.link }}">x</a>').render(context(link="javascript:x()"))
    assert content.body == "<a>x</a>"


def test_expressions():
    templates = make(
        site={"vars": {"least": 2}},
        where="row.size >= site.vars.least",
        priority="10 if row.size > 5",
        noindex="row.size == 2",
    )
    assert [templates.included({"size": size}) for size in (1, 2)] == [False, True]
    assert [templates.priority(context(size=size)) for size in (2, 9)] == [0, 10]
    assert [templates.render(context(size=size)).noindex for size in (2, 9)] == [True, False]
    with pytest.raises(PageError, match=r"^where: "):
        templates.included({"size": None})
    with pytest.raises(PageError, match="priority: 'A' is not a number"):
        make(priority="row.name").priority(context())


@pytest.mark.parametrize(
    ("cell", "hour"),
    [(date(2030, 1, 2), 5), ("2030-01-02", 5), ("2030-01-02 09:00", 14), ("2030-01-02T09:00Z", 9)],
)
def test_dates_are_in_the_sites_timezone(cell, hour):
    templates = make(site={"timezone": "America/New_York"}, publish_after="row.day")
    expected = datetime(2030, 1, 2, hour, tzinfo=UTC).timestamp()
    assert templates.publish_after(context(day=cell)) == expected
    assert templates.publish_after(context(day=None)) is None
    with pytest.raises(PageError, match="'1/2/30' is not a date"):
        templates.publish_after(context(day="1/2/30"))


@pytest.mark.parametrize(
    ("expression", "kind", "cause"),
    [
        ("row.nope", MissingName, "no column or key named 'nope'"),
        ("refs.hub.url", MissingName, "'url' is read from something that is none"),
        ("row.name | length / 0", PageError, "division by zero"),
    ],
)
def test_a_failure_names_the_innermost_file_and_line(expression, kind, cause):
    templates = make('{% include "part.html" %}', {"t/part.html": f"\n\n{{{{ {expression} }}}}"})
    with pytest.raises(PageError, match=f"^template: t/part.html:3: .*{cause}") as caught:
        templates.render(context())
    assert type(caught.value) is kind


@pytest.mark.parametrize(
    "settings", [{"noindex": "row.x"}, {"structured_data": {"a": "{{ row.x }}"}}]
)
def test_an_unknown_name_in_a_setting_is_not_read_as_empty(settings):
    with pytest.raises(MissingName):
        make(**settings).render(context())


def test_the_fingerprint_follows_only_what_the_pages_use():
    def fingerprint(part="{{ site.vars.a }}", other="", site=(), **settings):
        files = {"t/part.html": part, "t/other.html": other}
        site = {"vars": {"a": 1, "b": 1}} | dict(site)
        return make('{% include "part.html" %}', files, site, **settings).fingerprint

    same = {
        fingerprint(),
        fingerprint(other="x"),
        fingerprint(site={"vars": {"a": 1, "b": 2}, "title": "T", "timezone": "Asia/Tokyo"}),
        fingerprint(where="row.name", partition_by="name"),
    }
    different = [
        fingerprint(),
        fingerprint(part="{{ site.vars.a }}!"),
        fingerprint(site={"vars": {"a": 2}}),
        fingerprint(priority="1"),
        fingerprint(url="/x/{{ row.id }}"),
        fingerprint(publish_after="row.day"),
        fingerprint(publish_after="row.day", site={"timezone": "Asia/Tokyo"}),
    ]
    assert len(same) == 1
    assert len(set(different)) == len(different)


@pytest.mark.parametrize(
    ("body", "parent", "refs"),
    [
        ("", set(), set()),
        ("{{ parent.title }}{{ refs.a['row'].x }}", {"title"}, {"row"}),
        ("{% if parent and refs.a is not none %}{% endif %}", {"url"}, {"url"}),
        ("{% set p = parent %}{% for r in refs.values() %}{% endfor %}", ALL, ALL),
        ("{{ (parent or refs.a).title }}", ALL, ALL),
        ("{{ parent[row.name] }}{{ refs[row.name].url }}", ALL, ALL),
        ("{% for parent in row.list %}{{ parent.row }}{% endfor %}", set(), set()),
    ],
)
def test_what_is_read_from_other_pages(body, parent, refs):
    templates = make('{% extends "base.html" %}', {"base.html": body})
    assert (templates.uses("parent"), templates.uses("refs")) == (parent, refs)


def test_which_patterns_need_refs():
    refs = {name: {"type": "p", "column": name} for name in "ab"}
    assert make(url="{{ refs[row.side].url }}x", refs=refs).refs_in_url == {"a", "b"}
    templates = make(url="{{ refs.a.url }}x", title="refs {{ row.refs }}", refs=refs)
    assert (templates.refs_in_url, templates.names_use_refs) == ({"a"}, False)


@pytest.mark.parametrize(
    "body",
    [
        "{% for a in range(99999) %}{% for b in range(99999) %}{{ row.name }}{% endfor %}"
        "{% endfor %}",
        "{{ row.name * 1000000000 }}",
    ],
)
def test_a_runaway_page_is_stopped_at_the_limit(body):
    with pytest.raises(PageError, match="over the limit of 10,000,000 characters"):
        make(body).render(context(name="x" * 1000))
