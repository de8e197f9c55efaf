import pytest
import yaml

from seo_pipeline.config.project import load_site
from seo_pipeline.content.templates.reads.misspellings import check_names
from seo_pipeline.content.templates.template_files import collect_templates
from seo_pipeline.domain.errors import InputError

COLUMNS = {"hub": ["code", "label"], "p": ["id", "name", "code", "items"]}
COMMON = {"source": "t.csv", "url": "/a/", "title": "t", "description": "d", "template": "p.html"}


@pytest.fixture
def check(tmp_path):
    def run(body="", part="", type_name="p", **settings):
        link = {"type": "hub", "column": "code"}
        page_types = {
            "hub": COMMON | {"group_by": "code"},
            "p": COMMON | {"key": "id", "parent": link, "refs": {"near": dict(link)}} | settings,
        }
        config = {"name": "s", "base_url": "https://s.example", "vars": {"phone": "1"}}
        (tmp_path / "site.yaml").write_text(yaml.safe_dump(config | {"page_types": page_types}))
        (tmp_path / "p.html").touch()
        site = load_site(tmp_path)
        collect_templates(site)  # as a plan does first, which checks the syntax of settings
        check_names(site, type_name, {"p.html": body, "part.html": part}, COLUMNS)

    return run


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("row.nmae", "no column 'nmae'.*'name'"),
        ("row['nmae'].upper()", "no column 'nmae'"),
        ("rwo.name", "'rwo' does not exist.*'row'"),
        ("parent.row.name", "parent.row has no column 'name'"),
        ("parent.titel", "'title'"),
        ("refs.near.row.lable", "'label'"),
        ("refs.naer.url", "'near'"),
        ("site.titel", "'title'"),
        ("site.vars.fone", "choose from phone"),
        ("rows | length", "group_by"),
        ("row.name | default(row.nmae)", "'nmae'"),
    ],
)
def test_a_misspelt_name_in_a_template(check, expression, cause):
    with pytest.raises(InputError, match=rf"part\.html:2: .*{cause}"):
        check('{% include "part.html" %}', f"\n{{{{ {expression} }}}}")


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("title", "{{ row.nmae }}", "'name'"),
        ("url", "{{ row.name ", "unexpected end"),
        ("url", "{{ row.name | slugify }}", "'slug'"),
        ("where", "parent.url", "'parent' does not exist"),
        ("where", "row.name = 1", "unexpected '='"),
        ("noindex", "{{ row.name }}", "without {{"),
        ("structured_data", {"a": [{"b": "{{ row.nmae }}"}]}, "'name'"),
        ("key", "nmae", "'name'"),
        ("require", ["id", "nmae"], "'name'"),
        ("columns", {"nmae": "integer"}, "'name'"),
        ("parent", {"type": "hub", "column": "nmae"}, "'name'"),
        ("refs", {"a": {"type": "hub", "column": "nmae"}}, "'name'"),
        ("partition_by", "nmae", "'name'"),
        ("publish_with", "nmae", "'name'"),
    ],
)
def test_a_bad_setting_names_its_line(check, key, value, cause):
    with pytest.raises(InputError, match=f"{key}: .*{cause}") as caught:
        check(**{key: value})
    line = caught.value.file.read_text().splitlines()[caught.value.line - 1]
    assert "nmae" in line or f"{key}:" in line


@pytest.mark.parametrize(
    "body",
    [
        "{{ row.items }}{{ row.name.upper() }}{{ row.keys() }}{{ row.name.deep }}{{ range(2) }}",
        "{% for row in row.items if row.x %}{{ row.y }}{{ loop.index }}{% endfor %}",
        "{% macro m(row, site=1) %}{{ row.x }}{{ caller() }}{% endmacro %}"
        "{% call(z) m(1) %}{{ z }}{% endcall %}",
        "{% with a = row.name %}{{ a }}{% endwith %}{% set b, c = 1, 2 %}{{ b ~ c }}",
        "{% if row.x is defined %}{{ row.x }}{% endif %}{{ row.y | default('') }}",
        "{% if 'x' in site.vars %}{{ site.vars.x }}{% endif %}{{ row.get('y') and row.y }}",
        "{% if refs.far is defined %}{{ refs.far.url }}{% endif %}",
        "{% from 'part.html' import a as b %}{% import 'part.html' as c %}{{ b() ~ c.a() }}",
    ],
)
def test_no_false_alarms(check, body):
    check(body, partition_by="page")
    with pytest.raises(InputError, match="'nmae'"):
        check(body + "{{ row.nmae }}")


def test_an_included_template_sees_its_includers_variables(check):
    check("{% for item in row.items %}{% include 'part.html' %}{% endfor %}", "{{ item.x }}")
    with pytest.raises(InputError, match="'item' does not exist"):
        check("{% include 'part.html' %}", "{{ item.x }}")


def test_a_type_without_a_parent_may_only_ask_for_one(check):
    check("{{ rows | length }}{% if parent %}{{ parent.url }}{% endif %}", type_name="hub")
    with pytest.raises(InputError, match="has no parent"):
        check("{{ parent.url }}", type_name="hub")
