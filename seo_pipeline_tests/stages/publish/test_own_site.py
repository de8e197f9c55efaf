"""Sites as teams write them: pages that compare two others, under a path of an existing domain."""

import re

import pytest
import yaml

from seo_pipeline.content.renderers import html
from seo_pipeline.stages.audit.auditor import audit
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.driver import Driver

VERSUS = """
name: tools
base_url: https://example.com/compare
home: false
robots: false
sitemap: false
page_types:
  tool:
    source: tools.csv
    key: id
    url: "/{{ row.name | slug }}/"
    title: "{{ row.name }}"
    description: "What {{ row.name }} costs."
    template: tool.html
    review: none
  versus:
    source: pairs.csv
    key: [a, b]
    refs:
      a: {type: tool, column: a, wait: true}
      b: {type: tool, column: b, wait: true}
      reverse: {type: versus, column: [b, a]}
    url: "/{{ refs.a.row.name | slug }}-vs-{{ refs.b.row.name | slug }}/"
    title: "{{ refs.a.title }} versus {{ refs.b.title }}"
    description: "{{ refs.a.title }} and {{ refs.b.title }} compared."
    template: versus.html
    review: none
"""
TEMPLATE = """
<h1>{{ refs.a.title }} versus {{ refs.b.title }}</h1>
{% for tool in [refs.a, refs.b] %}
<p><a href="{{ tool.url }}">{{ tool.title }}</a> costs {{ tool.row.price }}.</p>
{% endfor %}
{% if refs.reverse %}<a href="{{ refs.reverse.url }}">The other way</a>{% endif %}
"""
TOOLS = "id,name,price\n1,Awl,5\n2,Bit,7\n3,C#,9\n"


@pytest.mark.parametrize("wait", ["true", "false"])
def test_a_versus_b_links_both_ways_and_follows_its_tools(project, wait):
    project.config = yaml.safe_load(VERSUS.replace("wait: true", f"wait: {wait}"))
    project.save()
    project.write("tools.csv", TOOLS)
    project.write("pairs.csv", "a,b\n1,2\n2,1\n1,3\n")
    project.write("tool.html", "<h1>{{ row.name }}</h1>")
    project.write("versus.html", TEMPLATE)
    driver = Driver(project.directory)

    def page(name):
        assert not crawl.dangling(project.public, project.base_url)
        return (project.public / name / "index.html").read_text()

    driver.run()
    assert driver.statuses() == {"succeeded": 6}
    assert '<a href="/compare/bit/">Bit</a> costs 7' in page("awl-vs-bit")
    assert '<a href="/compare/bit-vs-awl/">The other way' in page("awl-vs-bit")
    assert "The other way" not in page("awl-vs-c-sharp")
    assert '<a href="/compare/awl-vs-c-sharp/">Awl versus C#</a>' in page("c-sharp")
    assert not [path for path in project.public.iterdir() if path.is_file()]
    assert 'href="/compare/"' not in page("awl")

    project.write("tools.csv", TOOLS.replace("Bit,7", "Drill,8"))
    project.write("pairs.csv", "a,b\n1,2\n2,1\n")
    driver.run()
    assert '<a href="/compare/drill/">Drill</a> costs 8' in page("awl-vs-drill")
    assert "url=/compare/awl-vs-drill/" in page("awl-vs-bit")
    assert "versus" not in page("c-sharp")
    assert not audit(driver.worker()).counts
    driver.close()


def test_a_page_lists_every_page_that_refers_to_it(project, monkeypatch):
    monkeypatch.setattr(html, "LINKS_PER_PAGE", 5)
    types = project.config["page_types"]
    types["service"] = types["region"] | {"group_by": "notes", "url": "/{{ row.notes }}/"}
    types["service"].update(title="{{ row.notes }}", description="All about {{ row.notes }}.")
    types["town"]["refs"] = {"service": {"type": "service", "column": "notes"}}
    driver = Driver(project.directory)
    for offering, lists in ((12, 3), (10, 2)):
        for place, row in enumerate(project.rows):
            row["notes"] = "roofing" if place < offering else "other"
        project.save()
        driver.run()
        found = crawl.snapshot(project.public / "roofing")
        assert len(found) == lists
        assert len(set(re.findall(rb"/town-\d+/", b"".join(found.values())))) == offering
        assert crawl.problems(project.public, project.base_url) == []
    driver.close()
