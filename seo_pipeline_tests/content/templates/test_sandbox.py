import pytest
from jinja2 import UndefinedError
from jinja2.sandbox import SecurityError

from seo_pipeline.content.templates.sandbox import environment

ROW = {"none": None, "zero": 0, "items": "<i>", "title": "T", "list": ["a", None, "b"]}


def render(text, html=True, **context):
    return environment({}, html=html).from_string(text).render(row=ROW, **context)


@pytest.mark.parametrize("html", [True, False])
@pytest.mark.parametrize(
    "expression",
    ["row.none", "row.none ~ row.none", "'%s' | format(row.none)", "[row.none] | join"]
    + [
        f"row.none | {name}"
        for name in ("upper", "title", "trim", "e", "safe", "string", "slug", "markdown")
    ]
    + [
        f"row.none | {call}"
        for call in ("thousands", "truncate(9)", "replace('a', 'b')", "join", "urlencode")
    ],
)
def test_an_empty_cell_prints_nothing(expression, html):
    assert render(f"[{{{{ {expression} }}}}]", html) == "[]"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{ row.zero }} {{ row.zero | default(5) }} {{ row.none | default(5) }}", "0 0 5"),
        ("{{ row.items }}{{ row.title ~ row.items }}", "&lt;i&gt;T&lt;i&gt;"),
        ("{{ row.list | join(', ') }}", "a, b"),
        ("{% for x in row.none %}x{% else %}none{% endfor %}", "none"),
        ("{% for k, v in {'a': 1}.items() %}{{ k }}{{ v }}{% endfor %}", "a1"),
        ("{{ 1234567 | thousands }} {{ '1234.50' | thousands('.', ',') }}", "1,234,567 1.234,50"),
    ],
)
def test_cells_print_as_expected(text, expected):
    assert render(text) == expected


@pytest.mark.parametrize("use", ["", " | upper", " | slug", " ~ 'a'", " | join", " | thousands"])
def test_an_unknown_name_is_an_error(use):
    with pytest.raises(UndefinedError):
        render(f"{{{{ row.nope{use} }}}}")


@pytest.mark.parametrize("text", ["row.__class__", "row.clear()", "row.list.append(1)"])
def test_templates_cannot_change_rows_or_reach_python(text):
    with pytest.raises(SecurityError):
        render(f"{{{{ {text} }}}}")


def test_markdown_keeps_html_and_script_links_as_text():
    html = render("{{ cell | markdown }}", cell="*a* <script>b</script> [c](javascript:d) [e](/f/)")
    assert html.strip() == (
        '<p><em>a</em> &lt;script&gt;b&lt;/script&gt; [c](javascript:d) <a href="/f/">e</a></p>'
    )
