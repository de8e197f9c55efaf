"""CSV whose every cell a spreadsheet keeps as text."""

import gzip
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from seo_pipeline.operations.pages.spreadsheet import as_text, csv_chunks
from seo_pipeline_tests.support.services import require

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=A1", "\r=A1", " =A1", "\uff1dA1", "\uff20A1"]
VALUES = ["007", "1-2", "1e5", "12:30 PM", "50%", "$5", "(3)", "1/2", "Mar 3", "TRUE", "#N/A"]
VALUES += ["2026-01-02T03:04:05.678+00:00", "2026年1月2日", "'quoted"]
PLAIN = ["town/007", "https://a.example/1-2/", "Köln 東京", "Route 66", "May", 'a, "b"\nc']


def test_only_what_would_be_misread_is_marked():
    assert [as_text(cell) for cell in FORMULAS[:4] + VALUES] == [
        f"'{cell}" for cell in FORMULAS[:4] + VALUES
    ]
    assert all(as_text(cell).startswith("'") for cell in FORMULAS)
    assert list(map(as_text, ["", *PLAIN])) == ["", *PLAIN]


def test_no_formula_starts_where_a_semicolon_splits_cells():
    require(shutil.which("ssconvert"), "Gnumeric is not installed")
    assert as_text("a;=1+1\n@b; c") == "a;'=1+1\n'@b; c"


@pytest.mark.slow
def test_gnumeric_opens_every_cell_as_text(tmp_path):
    cells = FORMULAS + VALUES + PLAIN
    source, opened = tmp_path / "cells.csv", tmp_path / "cells.gnumeric"
    # In one row, since Gnumeric guesses a type for each column.
    source.write_bytes(b"".join(csv_chunks(["name"] * len(cells), [cells])))
    subprocess.run(["ssconvert", source, opened], check=True, capture_output=True)
    sheet = ElementTree.fromstring(gzip.decompress(opened.read_bytes()))
    found = [cell for cell in sheet.iterfind(".//{*}Cell") if cell.get("Row") == "1"]
    assert [cell.get("ValueType") for cell in found] == ["60"] * len(cells)  # its code for text
    assert [cell.text for cell in found][len(FORMULAS) :] == VALUES + PLAIN
