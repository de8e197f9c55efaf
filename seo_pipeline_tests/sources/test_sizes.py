"""An oversized table is refused before it is expanded."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import seo_pipeline.sources
from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import limits, open_table
from seo_pipeline.sources.delimited import size as text_size
from seo_pipeline.sources.delimited.table import DelimitedTable


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(text_size, "_CHUNK_BYTES", 64)
    small = {"ROWS": 100, "COLUMNS": 10, "CELLS": 500, "ROW_BYTES": 400, "FILE_BYTES": 10_000}
    for name, value in small.items():
        monkeypatch.setattr(limits, f"MAX_{name}", value)


def opened(directory, text, name="t.csv"):
    (directory / name).write_text(text, newline="")
    return open_table(Source(path=name), directory)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\r" + '"1","x"\r' * 200, "100 rows"),
        ("a,b\n1," + "x" * 500, "400 bytes"),
        ('a,b\n1,"' + "x\n" * 2000 + '"\n', r"t.csv:2: a quote .* 400 bytes"),
        ("a;" * 20 + "\n" + "1\n" * 50, "10 columns"),
        ("a,b\n" + ",,,,,,,,,\n" * 90, "500 cells"),
    ],
    ids=["rows", "line", "quoted", "columns", "cells"],
)
def test_text_is_refused_before_it_is_decoded(tmp_path, monkeypatch, text, cause):
    monkeypatch.setattr(seo_pipeline.sources, "decode", None)
    with pytest.raises(InputError, match=cause):
        opened(tmp_path, text)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.json", '{"data": {"items": [' + '{"a": [1, "]"]},' * 150, "100 rows"),
        ("t.json", '{"a": [' + "1," * 150, "100 rows"),
        ("t.geojson", "[" + "[[[[]]]]," * 90, "300 objects and lists"),
        ("t.json", "[" + "[1,2,3,4,5,6,7,8,9]," * 90, "500 cells"),
        ("t.json", '{"a": 1}' * 150, "100 rows"),
        ("t.json", '[{"a": "' + "x" * 600, "400 bytes"),
        ("t.json", "[{" + '"a": 1,' * 50, "10 columns"),
        (
            "t.json",
            '{"a":[{}],"b":[{"a":1,"b":1,"c":1},{"d":1,"e":1,"f":1},{"g"' + ":1}" + ",{}" * 90,
            "500 cells",
        ),
        ("t.jsonl", "12\r\n" * 150, "100 rows"),
        ("t.jsonl", '{"a": "' + "x" * 500, "400 bytes"),
    ],
    ids=lambda text: text[:20],
)
def test_json_is_refused_before_it_is_decoded(tmp_path, monkeypatch, name, text, cause):
    monkeypatch.setattr(limits, "MAX_JSON_CONTAINERS", 300)
    monkeypatch.setattr(seo_pipeline.sources, "decode", None)
    with pytest.raises(InputError, match=cause):
        opened(tmp_path, text, name)


@pytest.mark.parametrize("name", ["t.json", "t.jsonl"])
def test_commas_inside_json_text_are_not_counted(tmp_path, name):
    rows = [{"a": "\\", "b": "x" * n + '"' + "," * 150} for n in range(30)]
    assert len(list(opened(tmp_path, json.dumps(rows), name).rows({}))) == 30


def test_short_rows_count_at_the_width_of_the_header(tmp_path, monkeypatch):
    monkeypatch.setattr(DelimitedTable, "parse", None)
    with pytest.raises(InputError, match="500 cells"):
        opened(tmp_path, "a,b,c,d,e,f,g,h,i,j\n" + "1\n" * 95)


@pytest.mark.parametrize("rows", ['1,"a,\nb,\nc"\n' * 90, '1,5" nail\n' + f"2,{'x' * 40}\n" * 89])
def test_lines_inside_quotes_and_a_stray_quote_are_within_the_limits(tmp_path, rows):
    assert len(list(opened(tmp_path, "a,b\n" + rows).rows({}))) == 90


@pytest.mark.parametrize(
    ("cell", "options"),
    [
        ("x" * 200, {}),
        ([{"a": "x" * 200}], {}),
        ("x" * 200, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}),
        ([None] * 8, {}),
    ],
    ids=["dictionary", "nested", "delta", "nulls"],
)
def test_parquet_is_measured_by_what_it_expands_to(tmp_path, cell, options):
    def open_with(count):
        pq.write_table(pa.table({"a": [cell] * count}), tmp_path / "t.parquet", **options)
        return open_table(Source(path="t.parquet"), tmp_path)

    assert len(list(open_with(45).rows({}))) == 45
    with pytest.raises(InputError, match=r"expands to over|500 cells"):
        open_with(90)
