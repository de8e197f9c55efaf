"""The generated pages of the manual are up to date, and leave nothing out."""

import re
from pathlib import Path

import pytest

import seo_pipeline
from manual.reference import FOLDER, PAGES, text_of
from seo_pipeline.config.json_schema import site_schema
from seo_pipeline.config.variables import VARIABLES


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_up_to_date(name):
    """Generating it also fails for a key, command or option that has no description."""
    assert (FOLDER / name).read_text("utf-8") == text_of(name), "run `make docs`"


def test_every_key_is_described_in_the_schema_and_named_in_the_reference():
    schema, page = site_schema(), text_of("site-yaml.md")
    environment = schema["properties"]["environments"]["additionalProperties"]
    for block in (schema, environment, *schema["$defs"].values()):
        for key, value in block["properties"].items():
            assert value["description"].strip(), key
            assert f"`{key}`" in page


def test_every_variable_is_described():
    files = Path(seo_pipeline.__file__).parent.rglob("*.py")
    named = {name for f in files for name in re.findall(r"SEO_PIPELINE_\w+", f.read_text("utf-8"))}
    given_to_hooks = site_schema()["$defs"]["Hook"]["properties"]["argv"]["description"]
    undescribed = {name for name in named - VARIABLES.keys() if name not in given_to_hooks}
    assert undescribed == {"SEO_PIPELINE_DAGSTER_DATABASE_URL"}  # only ours to set
