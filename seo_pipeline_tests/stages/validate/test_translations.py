import pytest

from seo_pipeline.ledger.catalog import reviews
from seo_pipeline_tests.support.atlas import Atlas
from seo_pipeline_tests.support.outcomes import on_sqlite


@pytest.fixture
def project(tmp_path):
    atlas = Atlas(tmp_path)
    for settings in atlas.config["page_types"].values():
        settings["checks"] = {"title_length": "off", "description_length": "off"}
    atlas.save()
    return atlas


def found(driver, name):
    revision = driver.job(name).revision_id
    with driver.read() as tx:
        return {one.check: one.message for one in reviews.findings_of(tx, [revision])[revision]}


@on_sqlite
def test_twins_are_found_within_a_locale_only(project, driver):
    project.config["locales"] = {"en-GB": {}, "ja": {}}
    for row in project.rows:
        row |= {f"{column}_en_GB": row[column] for column in ("name", "summary", "country")}
    munich = project.row("Munich")
    project.set("Kyoto", name_ja=munich["name_ja"], summary_ja=munich["summary_ja"])
    project.set("Kyoto", population=munich["population"])
    driver.run()
    assert found(driver, "city/1") == found(driver, "city/1@en-GB") == {}
    assert found(driver, "city/4@ja") == {
        "duplicate_title": "city/1@ja has the same title",
        "duplicate_description": "city/1@ja has the same description",
        "near_duplicate": "its text is 100% the same as that of city/1@ja",
    }


@on_sqlite
@pytest.mark.slow
def test_a_page_is_held_until_its_translation_arrives(project, driver):
    city = project.config["page_types"]["city"]
    city["review"], city["checks"]["untranslated"] = "flagged", "review"
    for name in ("Tokyo", "Cairo"):
        project.set(name, summary="Vast, lively riverside capital")
    project.set("Tokyo", summary_de="Vast, lively riverside capital")
    driver.run()
    assert found(driver, "city/3@de") == {
        "untranslated": "4 of its 5 words are still in English: 4 in the cell summary_de"
    }
    assert found(driver, "city/2@ar") == {
        "untranslated": "12 of its 13 words are still in English: 12 in the cell summary_ar"
    }
    assert driver.statuses()["ready_for_review"] == 2

    jobs = [driver.job(name).id for name in ("city/3@de", "city/5@de")]
    for name in ("Tokyo", "Cairo"):
        project.set(name, summary="Another text, which no German page shows")
    project.set("Cologne", summary_ar="مدينة على نهر الراين، مشهورة بكاتدرائيتها.")
    driver.run()
    assert [driver.job(name).id for name in ("city/3@de", "city/5@de")] == jobs
    assert (found(driver, "city/2@ar"), driver.job("city/2@ar").status) == ({}, "succeeded")


def test_a_group_is_judged_by_the_cells_that_all_its_rows_leave_unchanged(project, driver):
    project.config["page_types"]["country"]["localized"].append("summary")
    project.write(
        "templates/country.html",
        "<h1>{{ row.country }}</h1>{% for city in rows %}<p>{{ city.summary }}</p>{% endfor %}",
    )
    for name in ("Cairo", "Luxor"):
        project.set(name, summary=f"Ancient riverside {name}", summary_de="")
    driver.run()
    message = "6 of its 7 words are still in English: 6 in the cell summary_de"
    assert found(driver, "country/Egypt@de")["untranslated"] == message
    assert "untranslated" not in found(driver, "country/Egypt@ar")
