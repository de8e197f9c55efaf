"""The schema that editors use takes what the product takes, and catches slips."""

import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from seo_pipeline.config.document import parse_yaml
from seo_pipeline.config.json_schema import FILE_NAME, MODELINE, site_schema
from seo_pipeline.config.site import SiteConfig
from seo_pipeline_tests.support.commands import command

ROOT = Path(__file__).parents[2]
SHORT_FORMS = """
name: shops
base_url: https://shops.example
home: false
robots: no
page_types:
  shop:
    source: shops.csv
    key: id
    url: "/{{ row.id }}/"
    title: 2024
    description: d
    template: t.html
    noindex: true
    priority: 10
    refresh_after: 90d
    review: {sample: 0.1}
    checks: {thin_content: off, broken_link: false, near_duplicate: {severity: false},
             mine: {use: "checks:mine", words: 3}}
destination: {kind: "mine:Place", depth: 2}
schedules: {audit: false}
deploy: {hooks: [{kind: command, argv: [sleep, 1], timeout: 5s}]}
queue: {backlog_targets: {validate: 10}}
"""


def errors_in(text):
    settings = parse_yaml(text, Path("site.yaml")).value
    return list(Draft202012Validator(site_schema()).iter_errors(settings))


def test_it_is_a_schema():
    Draft202012Validator.check_schema(site_schema())


def test_short_forms_and_the_documented_sites_pass():
    documented = [
        block
        for page in (ROOT / "docs").rglob("*.md")
        for block in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)
        if re.search("^name:", block, re.MULTILINE) and "template:" in block
    ]
    assert documented
    for text in (SHORT_FORMS, (ROOT / "data/site.yaml").read_text(), *documented):
        SiteConfig.model_validate(parse_yaml(text, Path("site.yaml")).value)
        assert errors_in(text) == []


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("template:", "templat:"),
        ("90d", "90"),
        ("thin_content: off", "thin_content: never"),
        ("thin_content", "thin_contents"),
        ("mine:Place", "s3"),
        ("kind: command", "kind: shell"),
    ],
)
def test_a_slip_is_caught(right, wrong):
    assert errors_in(SHORT_FORMS.replace(right, wrong))


def test_a_new_project_points_editors_at_the_schema(tmp_path):
    (tmp_path / "shops.csv").write_text("id,name\n1,Mo\n")
    for name, options in (("example", []), ("own", ["--from", tmp_path / "shops.csv"])):
        assert command(None, "init", tmp_path / name, *options).code == 0
        text = (tmp_path / name / "site.yaml").read_text()
        assert text.startswith(MODELINE)
        assert errors_in(text) == []
        written = json.loads((tmp_path / name / FILE_NAME).read_text())
        assert written == json.loads(command(None, "schema").out) == site_schema()
