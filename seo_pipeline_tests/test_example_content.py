"""What the pages of the example in `data/` say."""

from collections import Counter, defaultdict
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from seo_pipeline.config.project import load_site
from seo_pipeline.content.checks import structure_findings
from seo_pipeline.content.templates.page_templates import PageTemplates
from seo_pipeline.content.templates.template_files import collect_templates
from seo_pipeline.sources import open_table

SITE = load_site(Path(__file__).parents[1] / "data")


def groups(type_name):
    page_type = SITE.config.page_types[type_name]
    members = defaultdict(list)
    for row in open_table(page_type.source, SITE.directory).rows(page_type.columns):
        assert not row.problems
        members[row.values[page_type.identity[0]]].append(row.values)
    return members


def render(type_name, members):
    templates = PageTemplates(SITE.config, type_name, collect_templates(SITE))
    around = {"parent": {"url": "/parent/"}, "refs": {}}
    return [templates.render({"row": rows[0], "rows": rows, **around}) for rows in members]


def words(content):
    return LexborHTMLParser(content.body).text(separator=" ").split()


def test_every_page_is_sound_and_distinct():
    pages = [
        page for name in SITE.config.page_types for page in render(name, groups(name).values())
    ]
    assert len({page.title for page in pages}) == 3450
    assert len({page.description for page in pages}) == len(pages) == 3450
    for page in pages:
        assert structure_findings(page) == []
        assert 15 <= len(page.title) <= 60
        assert 70 <= len(page.description) <= 160
        assert len(words(page)) >= 50


def test_a_country_is_under_the_continent_with_most_of_its_airports():
    for rows in groups("country").values():
        [(continent, _)] = Counter(row["continent"] for row in rows).most_common(1)
        assert {row["country_continent"] for row in rows} == {continent}


@pytest.mark.parametrize("type_name", SITE.config.page_types)
def test_empty_cells_make_no_claims(type_name):
    empty = dict.fromkeys(
        ["elevation_ft", "longest_runway_ft", "runways_json", "frequencies_json", "municipality"]
    ) | dict.fromkeys(["iata_code", "gps_code", "region_name", "home_link", "wikipedia_link"])
    rows = [row | empty for row in groups(type_name).popitem()[1]]
    for page in render(type_name, [rows, rows * 2]):
        assert not {"None", "ft", "serves", "highest", "IATA"} & set(words(page))
