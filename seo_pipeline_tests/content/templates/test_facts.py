from datetime import date

import pytest
from jinja2 import UndefinedError

from seo_pipeline.content.templates.sandbox import environment

ROW = {
    "name": "Tom & Jerry's",
    "phone": None,
    "notes": " ",
    "tags": ["cafe", "", "bar"],
    "none": [],
    "seats": 0,
    "open": False,
    "since": date(1987, 3, 25),
    "about": "Small.\nowner: Nobody",
}


def rendered(pattern, **context):
    return environment({}, html=False).from_string(pattern).render(context)


def test_facts_are_the_filled_cells_each_on_one_line():
    assert rendered("{{ row | facts }}", row=ROW).splitlines() == [
        "name: Tom & Jerry's",
        "tags: cafe, bar",
        "seats: 0",
        "open: no",
        "since: 1987-03-25",
        "about: Small. owner: Nobody",
    ]


def test_facts_of_several_rows_and_without_some_columns():
    rows = [{"a": 1, "price": 2}, {"a": None, "price": 3}, {"a": 4, "price": 5}]
    assert rendered("{{ rows | facts(without='price') }}", rows=rows) == "a: 1\n\na: 4"
    with pytest.raises(ValueError, match=r"no 'prize' to leave out.*price"):
        rendered("{{ rows | facts(without=['prize']) }}", rows=rows)
    with pytest.raises(UndefinedError):
        rendered("{{ rwo | facts }}")
