"""A project's pages as they would be drafted, without a ledger."""

from seo_pipeline.operations.live_preview import open_preview
from seo_pipeline.stages.draft import compute


def drafts(directory):
    """Each page's content, by its path."""
    site, contents = open_preview(directory, None).planned(), {}
    assert site.summary.problems == []
    for page in site.by_name.values():
        assert not (page.errors or page.blocked), page.name
        prepared = compute.prepare(site.snapshot, page.type, site.facts.payload_of(page))
        contents[page.path] = compute.render(site.snapshot, page.type, prepared, {}).content
    return contents
