"""A site that is exported as Markdown or JSON, from its plan to its audit."""

import re

import pytest

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.destinations import destination_identity
from seo_pipeline.domain.errors import InputError
from seo_pipeline.stages.audit.auditor import audit
from seo_pipeline_tests.support import crawl
from seo_pipeline_tests.support.exports import exported
from seo_pipeline_tests.support.outcomes import on_sqlite, writes, written_since

ENDINGS = {"markdown": "md", "json": "json"}


def export(project, output_format="markdown", **settings):
    project.config |= {"destination": {"format": output_format}, **settings}
    project.save()


def names(project):
    return set(crawl.snapshot(project.public)) - {"seo-pipeline/.owner"}


@pytest.mark.parametrize("output_format", ENDINGS)
def test_an_export_follows_its_rows(project, driver, output_format):
    export(project, output_format)
    driver.run()
    first = exported(project.public)
    assert len(first) == 15
    ending = ENDINGS[output_format]
    assert len(names(project)) == 15
    assert {f"region-1/_index.{ending}", f"region-1/town-1.{ending}"} < names(project)
    before = writes(project)
    driver.pass_time(60)
    driver.run()
    assert not written_since(project, before)

    del project.rows[3]
    project.rows[0]["name"] = "Newtown"
    project.save()
    driver.run()
    pages = exported(project.public)
    assert first.keys() - pages.keys() == {"/region-1/town-1/", "/region-1/town-4/"}
    assert len(names(project)) == len(pages) + 1
    assert "/region-1/town-1/ /region-1/newtown/ 301" in (project.public / "_redirects").read_text()
    lists = ("breadcrumbs", "children", "related")
    linked = {link["href"] for page in pages.values() for name in lists for link in page[name]}
    assert linked == pages.keys()
    redated = {url for url in pages if pages[url]["lastmod"] != first.get(url, {}).get("lastmod")}
    assert redated == {"/region-1/", "/region-1/newtown/"}
    assert audit(driver.worker()).counts == {}


@on_sqlite
def test_a_bucket_holds_the_same_export(project, driver, bucket):
    project.config["destination"] = bucket.settings | {"format": "markdown"}
    project.save()
    driver.run()
    assert len([name for name in bucket.files() if name.endswith(".md")]) == 15
    assert bucket.get("region-1/town-1.md")["ContentType"] == "text/markdown; charset=utf-8"
    assert audit(driver.worker()).counts == {}


@on_sqlite
def test_another_format_is_another_destination(project, driver):
    driver.run()
    before = crawl.snapshot(project.public)
    export(project, "json")
    assert driver.run().summary.held_because and crawl.snapshot(project.public) == before
    driver.plan(confirm_as="ada")
    driver.run()
    assert len(exported(project.public)) == 15


def test_html_is_stored_as_it_was_before_there_were_formats(project):
    config = SiteConfig(**project.config, destination={"format": "html"})
    assert destination_identity(config) == "directory:public"
    assert config.model_dump()["destination"] == {"kind": "directory", "path": "public"}


@on_sqlite
def test_what_only_the_layout_uses_gets_a_notice(project, driver):
    project.config["page_types"]["region"]["children"] = {"per_page": 2}
    project.write("gone.html", "<p>Gone.</p>")
    export(project, not_found={"template": "gone.html"}, home={"children": {"per_page": 5}})
    unused = [notice.partition(" is not used: ")[0] for notice in driver.plan().summary.notices]
    assert unused == ["not_found", "page_types.region.children.per_page", "home.children.per_page"]


WORDPRESS = {"kind": "wordpress", "format": "json"}


@on_sqlite
@pytest.mark.parametrize(
    ("settings", "key", "cause"),
    [
        ({"feeds": {"new": {"type": "town", "url": "/new.xml"}}}, "feeds", "has only pages"),
        ({"deploy": {"confirm_live": True}}, "confirm_live", "needs a release marker"),
        ({"destination": WORDPRESS}, "format", "only a directory or S3 has a format"),
        ({"destination": {"kind": "s3", "host": "nginx"}}, "host", "only a directory has"),
        ({"destination": {"kind": "wordpress", "host": "nginx"}}, "host", "only a directory has"),
        ({"destination": {"format": "mdx"}}, "format", "markdown"),
    ],
)
def test_what_cannot_be_exported_is_refused_with_its_line(project, driver, settings, key, cause):
    export(project, **settings)
    with pytest.raises(InputError, match=cause) as raised:
        driver.plan()
    line = int(re.search(r"site\.yaml:(\d+)", str(raised.value))[1])
    assert f"{key}:" in (project.directory / "site.yaml").read_text().splitlines()[line - 1]
