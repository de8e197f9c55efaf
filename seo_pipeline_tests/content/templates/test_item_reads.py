import pytest

from seo_pipeline.content.templates.reads.items import ITEM_FACTS, ItemFlow
from seo_pipeline.content.templates.syntax import parse

ALL = (ITEM_FACTS, None)


def reads(*texts):
    flow = ItemFlow({str(n): parse(text) for n, text in enumerate(texts)}, ["a", "b"])
    return {name: tuple(read) for name, read in flow.reads.items()}


def loop(body, over="lists.a"):
    return "{% for x in " + over + " %}" + body + "{% endfor %}"


@pytest.mark.parametrize(
    ("text", "facts", "columns"),
    [
        ("{{ lists.a | length }}{% if lists.a %}.{% endif %}", "", ""),
        (loop("{{ x.url }}{{ x.row.n + 1 }}{{ x['row']['m m'] is none }}"), "url,row", "n,m m"),
        ("{{ lists.a[0].title }}{{ lists.a[-1].row.get('n') }}", "title,row", "n"),
        ("{{ lists.a | map(attribute='row.n') | sum }}", "row", "n"),
        ("{{ lists.a | map(attribute='row') | sum('n') }}", "row", "n"),
        ("{{ lists.a | join(', ', 'label') }}", "label", ""),
        (loop("{{ x.url }}", "lists.a[:3] | sort(attribute='row.n,row.m')"), "url,row", "n,m"),
        (loop("{{ x.url }}", "lists.a | selectattr('row.n', 'gt', 1)"), "url,row", "n"),
        ("{% set top = lists.a | first %}{% set r = top.row %}{{ r.n }}", "row", "n"),
        (loop("{% set x = x.row %}{{ x.n }}"), "row,n", "n,row"),
        (loop("{{ loop.previtem.row.n }}"), "row", "n"),
        (
            "{% for g, xs in lists.a | groupby('row.g') %}{{ g }}{{ xs[0].url }}{% endfor %}",
            "row,url",
            "g",
        ),
        ("{% macro m(n, y) %}{{ y.row.n }}{% endmacro %}" + loop("{{ m(1, y=x) }}"), "row", "n"),
    ],
)
def test_only_what_is_read_of_an_item_is_kept(text, facts, columns):
    expected = tuple(set(filter(None, names.split(","))) for names in (facts, columns))
    assert reads(text) == {"a": expected}


@pytest.mark.parametrize(
    "text",
    [
        "{{ lists.a | tojson }}",
        loop("{{ x }}"),
        loop("{{ x[name] }}"),
        loop("{{ unknown(x) }}"),
        loop("{% set ns.best = x %}"),
        loop("{{ {'k': x}.k.url }}"),
        loop("{{ x | attr('url') }}"),
        loop("{{ caller(x) }}"),
        "{{ lists.a | map(attribute=name) | list }}",
    ],
)
def test_an_item_that_cannot_be_followed_is_kept_whole(text):
    assert reads(text) == {"a": ALL}


@pytest.mark.parametrize("body", ["{{ x.row[name] }}", "{{ x.row.items() }}", "{{ x.row }}"])
def test_a_row_that_is_read_by_any_name_is_kept_whole(body):
    assert reads(loop(body))["a"][1] is None


def test_lists_are_told_apart_and_followed_into_other_templates():
    page = loop("{{ x.url }}") + loop("{{ x.title }}{% include 'card' %}", "lists.b")
    assert reads(page) == {"a": ({"url"}, set()), "b": ({"title"}, set())}
    assert reads(page, "{{ x.row.n }}")["b"] == ({"title", "row"}, {"n"})
    assert reads("{{ lists[name] }}") == {"a": ALL, "b": ALL}


def needed(text):
    return [read.name for read in ItemFlow({"": parse(text)}, ["a"]).needed]


@pytest.mark.parametrize(
    "text",
    [
        "{% for row in lists.a %}{{ row.url }}{% endfor %}{{ row.name }}",
        loop("{{ x.url }}") + "{% macro m(x) %}{{ x.name }}{% endmacro %}{{ m(row) }}",
        loop("{{ x.url }}") + "{% set x = row %}{{ x.name }}",
        loop("{{ x.url }}") + loop("{% with y = 1 %}{{ x.name }}{% endwith %}", "[row]"),
        "{% for h, x in [({'t': 1}, lists.a)] %}{{ h.t }}{% endfor %}{{ lists.a[0].url }}",
        "{% macro m(x) %}{{ x.url }}{% endmacro %}{% macro n(x) %}{{ x.name }}{% endmacro %}"
        "{{ m(lists.a[0]) }}{{ n(row) }}",
    ],
)
def test_a_name_is_needed_only_of_what_is_surely_an_item(text):
    assert needed(text) == ["url"]


def test_what_is_counted_or_reached_through_the_loop_is_kept():
    assert reads(loop("{{ x.row | length }}"))["a"][1] is None
    assert reads(loop("{% set l = loop %}{{ l.previtem.row.n }}")) == {"a": ALL}
    assert reads("{{ lists | length }}").keys() == {"a", "b"}
