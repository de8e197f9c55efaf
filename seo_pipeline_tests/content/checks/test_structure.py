import json

import pytest

from seo_pipeline.content.checks import structure_findings
from seo_pipeline.domain.content import Content

GOOD = {"title": "Todos Santos [Duplicate]", "description": "d", "body": "<h1>A</h1>"}
THING = {"@context": "https://schema.org", "@type": "Thing"}


def found(cell="", **fields):
    findings = structure_findings(Content(**GOOD | fields), lambda: json.dumps({"cell": cell}))
    assert all(finding.severity == "fail" for finding in findings)
    return [(finding.check, finding.field) for finding in findings]


@pytest.mark.parametrize(
    ("check", "field", "value"),
    [
        ("title", "title", " "),
        ("description", "description", ""),
        ("h1", "body", "<h2>A</h2><!-- <h1>A</h1> -->"),
        ("h1", "body", "<h1>A</h1><H1 class=b>B</H1>"),
        ("h1", "body", "<h1> <b></b></h1>text"),
        ("placeholder", "title", "{{ row.name }}"),
        ("placeholder", "description", "About {row.name}"),
        ("placeholder", "body", "<h1>A</h1>Lorem ipsum dolor"),
        ("placeholder", "body", "<h1>A</h1>[Insert city]"),
        ("placeholder", "structured_data", THING | {"a": ["${name}"]}),
        ("structured_data", "structured_data", {"@context": "https://schema.org"}),
        ("structured_data", "structured_data", THING | {"a": {"@type": 5}}),
        ("structured_data", "structured_data", THING | {"a": [float("nan")]}),
        ("structured_data", "body", '<h1>A</h1><script type="application/ld+json">{a}</script>'),
    ],
)
def test_each_fault_is_found(check, field, value):
    assert found("row name {{ other }}", **{field: value}) == [(check, field)]


@pytest.mark.parametrize(
    "body",
    [
        "<h1><img alt=A></h1>",
        "<h1>A</h1><script>a = '<h1>' + `${b}`</script><code>{{ sample }}</code>",
        f'<h1>A</h1><script type="application/ld+json">{json.dumps(THING)}</script>',
    ],
)
def test_good_pages_are_quiet_and_never_load_their_cells(body):
    content = Content(**GOOD | {"body": body}, structured_data=THING)
    assert structure_findings(content, lambda: pytest.fail("cells were loaded")) == []


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ("{{ 7*7 }}", "{{ 7*7 }}"),
        ('{{  "é" }}', "{{ &#34;É&#34; }}"),
        ("{% raw %}", "{% raw %}"),
        ("lorem ipsum", "Lorem Ipsum"),
        ("a {{", "a {{ and then }}"),
    ],
)
def test_a_placeholder_from_a_cell_is_text(cell, shown):
    assert found(cell, body=f"<h1>{shown}</h1>") == []
    assert found("other", body=f"<h1>{shown}</h1>") == [("placeholder", "body")]
