"""One locale is backfilled alone, by a range of partitions or by the run's config."""

import pytest

from seo_pipeline.operations.locales.locale_status import locale_status
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.partitions import register_partitions
from seo_pipeline_tests.support.atlas import Atlas


@pytest.fixture
def project(tmp_path):
    atlas = Atlas(tmp_path / "atlas")
    types = atlas.config["page_types"]
    types["town"], atlas.config["name"] = types.pop("city"), "towns"  # as `bench` has them
    for row in atlas.rows:
        row["region"] = row["country"]
    return atlas


@pytest.mark.slow
def test_a_backfill_publishes_and_materializes_one_locale(bench):
    def backfill(keys, **config):
        tags = {**names.range_tags(keys), names.BACKFILL_TAG: "abc"}
        return bench.execute(
            "towns_pages", {"resources": {"seo_selection": {"config": config}}}, tags
        )

    def published():
        with bench.driver.read() as tx:
            return [own["published"] for own in locale_status(tx).values()]

    bench.driver.plan()
    keys = register_partitions(bench.instance, bench.driver.worker())
    german = [key for key in keys if "@de/" in key]
    assert german == ["country@de/0000", "town@de/Egypt", "town@de/Germany", "town@de/Japan"]
    assert backfill(german).success
    assert published() == [0, 7, 0, 0]
    for stage in ("draft", "validate", "publish", "sitemap"):
        made = bench.instance.get_materialized_partitions(names.asset_key("towns", stage))
        assert made == set(german)
    said = bench.shown.records("published")[-1].asset_materialization.metadata
    assert said["page_table"].records[0].data["page"] == "town/3@de"
    assert "partition=town%40de%2FJapan" in said["whole_list"].url and said["source_version"].text

    assert backfill(keys, locale="JA", redo="render").success
    assert published() == [0, 7, 5, 0]
    assert bench.driver.job("town/1@de").generation == 1
    assert not backfill(keys, locale="fr").success
