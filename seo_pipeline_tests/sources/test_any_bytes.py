"""Whatever a file or a cell holds, it is read or refused with a cause."""

import io
from contextlib import suppress
from datetime import date

import pyarrow
import pyarrow.parquet
import pytest
from babel.numbers import format_currency, get_decimal_symbol
from hypothesis import given, settings
from hypothesis import strategies as st

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import open_table
from seo_pipeline.sources.cells import amounts
from seo_pipeline.sources.cells.parsers import PARSERS
from seo_pipeline_tests.sources.test_archives import PACKERS

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
TEXT = b'a,b,\n1,"$2,5",x\n2,2024-01-31,y\nTotal,,3\nNote: z\n'


def parquet():
    data = io.BytesIO()
    table = pyarrow.table({"a": ["1", "x"], "b": [date(2024, 1, 31), None], "c": [[1], []]})
    pyarrow.parquet.write_table(table, data, store_schema=False)
    return data.getvalue()


FILES = {"t.csv": TEXT, "t.parquet": parquet()}
FILES |= {f"t.csv{suffix}": pack(TEXT) for suffix, pack in PACKERS.items()}


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_refused(tmp_path, name):
    @seeded
    @given(st.lists(st.tuples(st.integers(0, len(FILES[name])), st.binary(max_size=2)), max_size=3))
    def check(changes):
        data = bytearray(FILES[name])
        for at, other in changes:
            data[at : at + 1] = other
        (tmp_path / name).write_bytes(data)
        with suppress(InputError):
            table = open_table(Source(path=name, stop_at="note", empty="x"), tmp_path)
            list(table.rows(dict(zip(table.columns, ("number", "date"), strict=False))))

    check()


def test_parquet_whose_chunks_contradict_its_schema_does_not_end_the_process(tmp_path):
    optional, required = b"\x25\x02\x18\x01b", b"\x25\x00\x18\x01b"
    (tmp_path / "t.parquet").write_bytes(parquet().replace(optional, required))
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        open_table(Source(path="t.parquet"), tmp_path)


@settings(seeded, max_examples=200)
@given(st.text("019.,-+()%$€ eEkr年/٣٫２²", min_size=1, max_size=10))
def test_any_cell_is_read_or_refused_with_a_cause(text):
    for parse in PARSERS.values():
        try:
            parse(text)
        except ValueError as error:
            assert str(error).startswith(("is ", "holds "))


@seeded
@given(
    st.integers(-(10**11), 10**11),
    st.sampled_from(["en_US", "de_DE", "de_CH", "fr_FR", "nl_NL", "sv_SE", "pt_BR", "hi_IN", "he"]),
    st.sampled_from(["USD", "EUR", "CHF", "BRL"]),
    st.sampled_from(["standard", "accounting"]),
)
def test_money_is_read_as_a_locale_writes_it(cents, locale, currency, form):
    text = format_currency(cents / 100, currency, locale=locale, format_type=form)
    assert PARSERS["number"](text) == cents / 100
    assert amounts.as_number(amounts.split(text), get_decimal_symbol(locale)) == cents / 100
