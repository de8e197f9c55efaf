"""Numbers and dates that can be read in two ways."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seo_pipeline.config.sources import Source
from seo_pipeline.sources import open_table
from seo_pipeline.sources.cells.dates import parse_date
from seo_pipeline.sources.cells.numbers import parse_number


@pytest.mark.parametrize(
    ("kind", "delimiter", "cells", "source", "first"),
    [
        ("number", ",", ["1.234"], {}, 1.234),
        ("number", ",", ["1,234"], {}, "`decimal`"),
        ("number", ",", ["1,234", "2.5"], {}, 1234),
        ("number", ",", ["1,234", "2,5"], {}, 1.234),
        ("number", ",", ["1.234", "2,5"], {}, "`decimal`"),
        ("number", ";", ["1.234"], {}, "`decimal`"),
        ("number", ";", ["1.234", "2,5"], {}, 1234),
        ("number", ";", ["1.234", "2,5", "2.5"], {}, "`decimal`"),
        ("number", ",", ["1.234"], {"decimal": ","}, 1234),
        ("number", ",", ["1.5"], {"decimal": ","}, "`decimal`"),
        ("number", ",", ["1,200円"], {}, 1200),
        ("number", ",", ["$1,200", "USD 5", "7"], {}, 1200),
        ("number", ",", ["1.200 €"], {}, "`decimal`"),
        ("number", ",", ["1,799 €", "1,85 €"], {}, 1.799),
        ("number", ";", ["1.200 €", "2,50 €"], {}, 1200),
        ("number", ",", ["$5", "€5"], {}, "mixes $ and €"),
        ("number", ",", ["10%", "$5"], {}, "mixes $ and %"),
        ("number", ",", ["n/a"], {}, "'n/a' is not a number; if it stands for no value, add it"),
        ("date", ",", ["-"], {"empty": "n/a"}, "`empty`"),
        ("number", ",", [" N/A"], {"empty": ["n/a", "-"]}, None),
        ("text", ",", ["-"], {"empty": "-"}, None),
        ("number", ",", ["1,234", "2,5", "-9.9"], {"empty": "-9.9"}, 1.234),
        ("integer", ",", ["1,000"], {}, 1000),
        ("integer", ",", ["1.000"], {}, "`decimal`"),
        ("date", ",", ["01/02/2024"], {}, "`day_first`"),
        ("date", ",", ["02/02/2024"], {}, date(2024, 2, 2)),
        ("date", ",", ["01/02/2024", "13/02/2024"], {}, date(2024, 2, 1)),
        ("date", ",", ["01/02/2024", "02/13/2024"], {}, date(2024, 1, 2)),
        ("date", ",", ["01/02/2024", "02/13/2024", "13/02/2024"], {}, "`day_first`"),
        ("date", ",", ["01/02/2024"], {"day_first": True}, date(2024, 2, 1)),
        ("date", ",", ["02/13/2024"], {"day_first": True}, "`day_first`"),
    ],
)
def test_a_cell_is_settled_or_names_its_setting(tmp_path, kind, delimiter, cells, source, first):
    lines = [f"id{delimiter}v", *(f'1{delimiter}"{cell}"' for cell in cells)]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    row = next(open_table(Source(path="t.csv", **source), tmp_path).rows({"v": kind}))
    if isinstance(first, str):
        assert first in row.problems["v"]
        assert cells[0] in row.problems["v"]
    else:
        assert (row.values["v"], row.problems) == (first, {})


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.integers(-(10**12), 10**12),
    st.integers(0, 4),
    st.sampled_from([",.", ".,", " ,", "'.", "\u00a0,"]),
)
def test_a_number_is_read_rightly_or_called_ambiguous(digits, places, marks):
    value = digits / 10**places
    text = f"{value:,.{places}f}".translate(str.maketrans(",.", marks))
    assert parse_number(text, marks[1]) == value
    try:
        assert parse_number(text) == value
    except ValueError as error:
        assert "ambiguous" in str(error)


@settings(derandomize=True, database=None, deadline=None)
@given(st.dates(date(1000, 1, 1)), st.sampled_from(["%d/%m/%Y", "%m-%d-%Y", "%d %B %Y"]))
def test_a_date_is_read_rightly_or_called_ambiguous(day, form):
    assert parse_date(day.strftime(form), form.startswith("%d")) == day
    try:
        assert parse_date(day.strftime(form)) == day
    except ValueError as error:
        assert "`day_first`" in str(error)


@pytest.mark.parametrize(
    ("other", "is_read"), [("15", False), ("1.5", False), ("0.15", True), ("0", True)]
)
def test_a_percentage_is_reported_beside_a_figure_that_may_lack_its_sign(tmp_path, other, is_read):
    (tmp_path / "t.csv").write_text(f"id,share\na,12%\nb,{other}\n")
    first, second = open_table(Source(path="t.csv"), tmp_path).rows({"share": "number"})
    assert (first.values["share"] == 0.12, not first.problems, second.problems) == (
        is_read,
        is_read,
        {},
    )
