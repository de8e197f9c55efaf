"""A first site for a user's own table."""

from html import escape

import pytest

from seo_pipeline.config.bundled import example_directory
from seo_pipeline.config.sources import Source
from seo_pipeline.operations.first_site import outline
from seo_pipeline.operations.scaffold import write_site_for
from seo_pipeline.sources import open_table
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.tables import FORMS


@pytest.mark.parametrize(
    ("text", "key", "name"),
    [
        ("Price,Product Name,SKU\n1.5,Nut,A1\n2.5,Bolt,A2", ["SKU"], "Product Name"),
        ("id,title\n1,Nut\n1,Bolt", ["title"], "title"),
        (
            "service,city,fee\nRoofs,Ely,1.5\nRoofs,Rye,2.5\nTaps,Ely,3.5",
            ["service", "city"],
            "service",
        ),
        (
            "city,state,people\nSalem,OR,177\nSalem,MA,44\nBend,OR,99",
            ["city", "state"],
            "city",
        ),
        ("city,state\nSalem,OR\nSalem,MA\nAustin,TX", ["state"], "city"),
        ("land,year,sum\nPeru,2020,5\nPeru,2021,6\nChad,2020,7", ["land", "year"], "land"),
        ("name,Part No.\nNut,1\nNut,2", ["Part No."], "name"),
        ("id,name,product\n1,,Nut\n2,,Bolt", ["id"], "product"),
        ("Sales\n2024 rank,name,city\n1,Nut,Ely\n2,Bolt,Rye", ["name"], "name"),
        ("By,Ann\nOn,2024-01-01\n\nid,name,city\n1,Nut,Ely\n2,Bolt,Rye", ["id"], "name"),
        ("id,name,\nA,Nut,old\nB,Bolt,new\nC,Tap,new\nD,Cap,", ["id"], "name"),
        ("name,code\n", ["code"], "name"),
    ],
)
def test_the_key_and_the_name_are_found(tmp_path, text, key, name):
    (tmp_path / "t.csv").write_text(text)
    found = outline(open_table(Source(path="t.csv"), tmp_path))
    assert (found.key, found.name, found.unique) == (key, name, True)


def test_the_sample_is_named_by_its_own_name():
    found = outline(open_table(Source(path="airports.csv"), example_directory()))
    assert (found.key, found.name) == (["id"], "name")


@pytest.mark.parametrize(("form", "repeats"), [("csv", 1), ("xlsx", 2)])
def test_every_row_is_published_whatever_the_columns_are_called(tmp_path, form, repeats):
    header = ['Shop "name": #1', "No.", "items", "{{ 7*7 }} <b>\\", "größe\n(m²)", "if", "2024"]
    names = ["Mo's <Pies>", "Mo's <Pies>", None, "{{ 7*7 }}", "../sitemap.xml"]
    rows = [[name, number, "a", "b", "c", "javascript:x", 0] for number, name in enumerate(names)]
    file = tmp_path / FORMS[form](tmp_path, header, rows * repeats)["path"]
    write_site_for(file.rename(file.with_stem("my: #shops")), tmp_path / "site")
    driver = Driver(tmp_path / "site")
    driver.run()
    assert driver.statuses() == {"succeeded": len(rows)}
    driver.close()
    page = (tmp_path / "site/public/7-7/index.html").read_text()
    for text in ("<h1>{{ 7*7 }}</h1>", escape("<b>").lower(), "<dd>0</dd>", "<dd>javascript:x<"):
        assert text.lower() in page.lower()
