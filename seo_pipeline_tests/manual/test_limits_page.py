"""The figures in docs/reference/limits.md are the code's."""

import re
from importlib import import_module

import pytest

from seo_pipeline.sources import limits
from seo_pipeline_tests.support.reader import ROOT

PAGE = (ROOT / "docs/reference/limits.md").read_text("utf-8")
UNITS = {"": 1, " MB": 10**6, " GB": 10**9}

IN_ORDER = {
    "Settings and files": """
        config.text:MAX_TEXT_BYTES config.document:MAX_VALUES,MAX_CHARACTERS,MAX_DEPTH
        config.sections:_DEEPEST config.values:_LONGEST_DURATION_DAYS
        content.locales.po_file:MAX_MESSAGE content.static_files:MAX_FILE_BYTES""",
    "Templates": """
        content.templates.limits.meter:MAX_RENDERED,MAX_KEPT_BYTES,MAX_STEPS,MAX_SECONDS
        content.templates.limits.meter:MARKDOWN_SECONDS content.templates.markdown_parser:_LONG
        content.templates.limits.meter:ROWS_FOR_THE_LIMITS
        content.templates.limits.operators:MAX_DIGITS,MAX_RANGE
        content.templates.limits.meter:ABOUT_DEPTH
        content.templates.limits.open_tags:_ALWAYS_QUICK,MAX_LEFT_OPEN
        content.templates.limits.meter:FULL_RUNAWAYS,LEAST_SHARE,_FORGIVEN_AFTER""",
    "Pages": """
        domain.pages:MAX_KEY_LENGTH content.slugs:MAX_LENGTH,MAX_BYTES
        content.urls:MAX_SEGMENT_BYTES,MAX_PATH_BYTES,MAX_ENCODED_LENGTH
        config.lists:MAX_LIST_ITEMS stages.plan.lists.selection:MAX_ITEMS_IN_ALL
        stages.plan.facts:MAX_RELATED content.checks.words:MAX_SHINGLES
        llm.protocol:LARGEST_RESPONSE content.site_files:MAX_SITEMAP_URLS,MAX_SITEMAP_BYTES
        destinations.s3.headers:_LONGEST_REDIRECT console.visit:_LARGEST_FORM
        operations.faults:MOST_READ""",
    "Search data": """
        search.export_tables:MAX_BYTES,MAX_TABLES search.export:MAX_ROWS,MAX_DAYS
        search.access_logs:_LONGEST_LINE search.console_client:MOST_QUERY_ROWS
        config.search:MOST_INSPECTIONS""",
}


def figures(heading):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0].replace("\n  ", " ")
    rows = "\n".join(line for line in section.splitlines() if line.startswith("- "))
    found = re.findall(r"\b(\d+(?:,\d{3})*)( [MG]B|)", rows)
    return [int(number.replace(",", "")) * UNITS[unit] for number, unit in found]


def constants(names):
    return [
        getattr(import_module(f"seo_pipeline.{module}"), name)
        for module, own in (part.split(":") for part in names.split())
        for name in own.split(",")
    ]


@pytest.mark.parametrize("heading", IN_ORDER)
def test_each_figure_is_its_constant(heading):
    assert figures(heading) == constants(IN_ORDER[heading])


def test_each_limit_of_a_table_is_listed_and_no_other_figure():
    own = {value for name, value in vars(limits).items() if name.isupper()} - {limits.QUERY_REMEDY}
    of_sheets = "sheets.reader:_BYTES_OF_A_CELL,_FAR_CELLS,_ODS_BYTES_A_SECOND"
    others = constants(f"sources.remote:_STALL_SECONDS {of_sheets}")
    rows_of_an_ods_sheet = 2**20  # the library's own
    assert set(figures("Tables")) == {*own, *others, rows_of_an_ods_sheet}
