import traceback

import pytest

from seo_pipeline.config.project import load_project
from seo_pipeline.config.services import database_url
from seo_pipeline.domain.errors import InputError


def test_project_comes_from_the_environment_else_the_current_folder(write_site, monkeypatch):
    here, there = write_site(folder="here"), write_site(folder="there")
    monkeypatch.chdir(here)
    monkeypatch.delenv("SEO_PIPELINE_PROJECT", raising=False)
    assert load_project(None).directory == here
    monkeypatch.setenv("SEO_PIPELINE_PROJECT", "../there")
    project = load_project(None)
    assert project.state_directory == there / ".seo-pipeline"
    assert not project.state_directory.exists()


def test_one_bad_site_does_not_stop_the_others(write_site, tmp_path):
    write_site(folder="good", name="good")
    bad = write_site("titel: A\n", folder="bad", name="other")
    project = load_project(tmp_path)
    assert [site.config.name for site in project.select(None)] == ["good"]
    assert project.select("good") == project.select(None)
    assert project.broken[bad].line == 11
    for name in ("bad", "other"):
        with pytest.raises(InputError, match="titel"):
            project.select(name)
    with pytest.raises(InputError, match="did you mean 'good'"):
        project.select("goood")


@pytest.mark.parametrize("folder", [".", "only"])
def test_a_lone_bad_site_raises(write_site, tmp_path, folder):
    write_site("titel: A\n", folder=folder)
    with pytest.raises(InputError, match="titel"):
        load_project(tmp_path)


@pytest.mark.parametrize(
    ("name", "destination", "cause"),
    [
        ("a-b", "public", "also used by"),
        ("a_b", "public", "differs only by"),
        ("c", "../one/public/c", "overlaps"),
        ("c", "../one", "overlaps"),
    ],
)
def test_sites_must_stay_apart(write_site, tmp_path, name, destination, cause):
    write_site(folder="one", name="a-b")
    write_site(f"destination: {{path: {destination}}}\n", folder="two", name=name)
    with pytest.raises(InputError, match=cause):
        load_project(tmp_path)


@pytest.mark.parametrize("destination", ["../.seo-pipeline", "link"])
def test_a_site_may_not_publish_into_the_project_state(write_site, tmp_path, destination):
    site = write_site(f"destination: {{path: {destination}}}\n", folder="one")
    (site / "link").symlink_to(tmp_path / ".seo-pipeline")
    with pytest.raises(InputError, match="project's state"):
        load_project(tmp_path)


def test_what_is_not_a_project(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        load_project(tmp_path / "missing")
    with pytest.raises(InputError, match="seo-pipeline init"):
        load_project(tmp_path)
    (tmp_path / "site.yaml").touch()
    with pytest.raises(InputError, match="must set name"):
        load_project(tmp_path)
    with pytest.raises(InputError, match="the folder that holds"):
        load_project(tmp_path / "site.yaml")


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg"])
def test_database_url_is_normalised(monkeypatch, scheme):
    monkeypatch.setenv("SEO_PIPELINE_DATABASE_URL", f"{scheme}://me:p%40ss@localhost/db?a=b")
    assert database_url() == "postgresql+psycopg2://me:p%40ss@localhost/db?a=b"
    monkeypatch.setenv("SEO_PIPELINE_DATABASE_URL", "")
    assert database_url() is None


@pytest.mark.parametrize(
    "url", ["mysql://me:hunter2@h/db", "postgresql://me:hunter2/db", "postgres://a:b@hunter2@h/db"]
)
def test_bad_database_url_is_never_shown(monkeypatch, url):
    monkeypatch.setenv("SEO_PIPELINE_DATABASE_URL", url)
    with pytest.raises(InputError, match="SEO_PIPELINE_DATABASE_URL") as caught:
        database_url()
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
