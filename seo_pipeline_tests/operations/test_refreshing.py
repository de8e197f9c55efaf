from seo_pipeline.ledger import schema
from seo_pipeline.operations import refreshing
from seo_pipeline_tests.support import crawl

DAY = 86400


def test_only_stale_unpinned_pages_are_refreshed(driver, project, monkeypatch):
    monkeypatch.setattr(refreshing, "_BATCH", 4)
    driver.run()
    project.config["page_types"]["town"]["refresh_after"] = "30d"
    project.save()
    assert driver.run().summary.changed == 0
    assert refreshing.refresh(driver.worker()) == 0

    driver.pass_time(20 * DAY)
    project.rows[0]["population"] = 1
    project.rows[1]["population"] = "many"
    del project.rows[2]
    project.save()
    driver.run()
    pinned = driver.page("town/4").id
    with driver.worker().write() as tx:
        tx.execute(schema.pages.update().where(schema.pages.c.id == pinned).values(pinned=True))
    before = crawl.snapshot(project.public)

    driver.pass_time(11 * DAY)
    assert refreshing.refresh(driver.worker()) == 8
    job = driver.job("town/5")
    assert (job.kind, job.lane, job.status) == ("refresh", "refresh", "eligible")
    assert refreshing.refresh(driver.worker()) == 0
    driver.run()
    assert refreshing.refresh(driver.worker()) == 0
    assert crawl.snapshot(project.public) == before
