import pytest

from seo_pipeline.config.variables import DATABASE_VARIABLE


@pytest.fixture
def point_at(request, monkeypatch):
    """Point commands at `sqlite`, at a new `postgresql` database, or at a URL."""
    made = []

    def point(where):
        if where == "sqlite":
            return monkeypatch.delenv(DATABASE_VARIABLE, raising=False)
        if where == "postgresql":
            made.append(where := request.getfixturevalue("postgres").create_database())
        monkeypatch.setenv(DATABASE_VARIABLE, where)
        return where

    yield point
    for url in made:
        request.getfixturevalue("postgres").drop_database(url)
