"""JSON as APIs and maps give it."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import limits, open_table

ROWS = [{"id": "a", "name": "Ely"}, {"id": "b", "name": "Rye"}]


def read(folder, document, name="t.json", **source):
    (folder / name).write_text(document if isinstance(document, str) else json.dumps(document))
    return [row.values for row in open_table(Source(path=name, **source), folder).rows({})]


def feature(geometry, **properties):
    return {"type": "Feature", "properties": properties, "geometry": geometry}


@pytest.mark.parametrize(
    ("document", "source"),
    [
        ({"meta": {"count": 2}, "data": {"towns": {"nodes": ROWS}}}, {}),
        ({"errors": [{"code": 1}], "data": {"items": ROWS}}, {"records": "data.items"}),
        ({"a.b": ROWS, "c": ROWS[:1]}, {"records": "a.b"}),
        ([{"page": 1}, ROWS], {"records": 1}),
        ([["id", "name"], ["a", "Ely"], ["b", "Rye"]], {}),
        ({"id": ["a", "b"], "name": ["Ely", "Rye"]}, {}),
        ({"towns": ROWS, "deeper": {"others": ROWS * 2}}, {}),
    ],
)
def test_records_are_found_wherever_they_lie(tmp_path, document, source):
    assert read(tmp_path, document, **source) == ROWS


def test_an_object_of_objects_gives_its_keys(tmp_path):
    rows = read(tmp_path, {"a": {"name": "Ely"}, "b": {"name": "Rye", "size": 2}})
    assert [list(row.values()) for row in rows] == [["a", "Ely", None], ["b", "Rye", "2"]]


def test_a_wrong_place_is_refused_with_the_right_one(tmp_path):
    with pytest.raises(InputError, match=r"did you mean 'data\.items'"):
        read(tmp_path, {"data": {"items": ROWS}}, records="data.itmes")


def test_only_the_named_objects_are_flattened(tmp_path):
    rows = [{"at": {"town": "Ely", "geo": {"lat": 1.5}, "more": {"a": 1}}}, {"at": None, "n": 1}]
    assert read(tmp_path, rows, flatten=["at", "at.geo"]) == [
        {"at.town": "Ely", "at.geo.lat": "1.5", "at.more": '{"a":1}', "n": None},
        {"at.town": None, "at.geo.lat": None, "at.more": None, "n": "1"},
    ]


def test_features_are_rows_with_a_position(tmp_path):
    across = {"type": "Polygon", "coordinates": [[[178, -16], [-176, -16], [-176, -18]]]}
    point = {"type": "Point", "coordinates": [-1.5, 53.8, 20]}
    metres = {"type": "Point", "coordinates": [430000, 433000]}
    shapes = {"Mill Museum": point, "Isles": across, "Nowhere": None, "Grid": metres}
    features = [feature(shape, name=name) for name, shape in shapes.items()]
    document = {"type": "FeatureCollection", "features": features}
    rows = read(tmp_path, document, "t.geojson")
    assert [(row["name"], row["latitude"], row["longitude"]) for row in rows] == [
        ("Mill Museum", "53.8", "-1.5"), ("Isles", "-17", "-179"),
        ("Nowhere", None, None), ("Grid", None, None),
    ]  # fmt: skip
    assert read(tmp_path, document, geojson=True) == rows
    assert list(read(tmp_path, document)[0]) == ["type", "properties", "geometry"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"a": 1},\n]', "trailing comma"),
        ('[{"a": 1,}]', "trailing comma"),
        ("[{'a': 1}]", "double quotes"),
        ("[{a: 1}]", "a key needs double quotes"),
        ('[\n// towns\n{"a": 1}]', "t.json:2: .* a comment"),
        ('[{"a": 1}\n{"a": 2}]', "t.json:2: .* a comma is missing"),
        ('[{"a": None}]', "lower case"),
        ('[{"a": "C:\\data"}]', "backslash"),
        ('[{"a": 1},', "cut short"),
        ("<!doctype html>", "HTML"),
    ],
)
def test_a_slip_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_any_document_gives_rows_or_a_refusal(tmp_path):
    keys = st.sampled_from(["type", "properties", "geometry", "coordinates", "a", "a.b", " a", ""])
    leaves = st.sampled_from([None, True, 1, 1e300, 10**400, "Feature", "a", ""])
    values = st.recursive(
        leaves, lambda own: st.lists(own, max_size=3) | st.dictionaries(keys, own)
    )

    @settings(derandomize=True, max_examples=150, deadline=None, database=None)
    @given(values, st.sampled_from([None, "a", "0", "."]))
    def check(document, records):
        try:
            rows = read(tmp_path, document, "t.geojson", records=records, flatten=["a"])
        except InputError:
            return
        assert all(cell is None or isinstance(cell, str) for row in rows for cell in row.values())

    check()


def test_a_feature_may_be_in_lower_case_and_have_its_position_as_text(tmp_path):
    loose = feature({"coordinates": ["1.5", "50.25"]}, name="Ely") | {"type": "feature"}
    (row,) = read(tmp_path, [loose], "t.geojson")
    assert (row["name"], row["longitude"], row["latitude"]) == ("Ely", "1.5", "50.25")


def test_a_markdown_fence_is_named(tmp_path):
    with pytest.raises(InputError, match="Markdown fence"):
        read(tmp_path, "```json\n[]\n```")


def test_a_shape_too_long_for_a_cell_keeps_its_row_and_position(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELL_CHARACTERS", 50)
    read(tmp_path, [feature({"coordinates": [[1, 2], [3, 4]] * 9})], "t.geojson")
    table = open_table(Source(path="t.geojson"), tmp_path)
    assert list(table.rows({})) == [(1, {"latitude": "3", "longitude": "2", "geometry": None}, {})]
    assert "in row 1, and is left empty" in table.notices[0]
