"""Compressed tables."""

import bz2
import gzip
import io
import lzma
import zipfile

import pytest
import zstandard

from seo_pipeline.config.sources import Source
from seo_pipeline.domain.errors import InputError
from seo_pipeline.sources import limits, open_table, source_version
from seo_pipeline_tests.support.table_server import TableServer

JSON = b'[{"id": "1", "name": "Ayr"}]'
ROWS = [{"id": "1", "name": "Ayr"}]


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


PACKERS = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lambda data: lzma.compress(data, preset=0),
    ".zst": lambda data: zstandard.compress(data[:9]) + zstandard.compress(data[9:]),
    ".zip": lambda data: zipped(
        {"a/": "", "a/t.json": data, "__MACOSX/a/._t.json": "", "README.txt": "", "a.pdf": ""}
    ),
}


def read(directory, name, data, **settings):
    (directory / name).write_bytes(data)
    table = open_table(source := Source(path=name, **settings), directory)
    assert table.version == source_version(source, directory)
    return [row.values for row in table.rows({})]


@pytest.mark.parametrize("suffix", PACKERS)
def test_an_archive_is_read_whole_or_refused(tmp_path, monkeypatch, suffix):
    name, data = f"t.json{suffix}", PACKERS[suffix](JSON)
    assert read(tmp_path, name, data) == ROWS
    for broken in (data[:-3], data[: len(data) // 2], JSON):
        with pytest.raises(InputError, match=r"the archive is (damaged, )?cut off"):
            read(tmp_path, name, broken)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", len(JSON) - 1)
    with pytest.raises(InputError, match="expands to over the limit"):
        read(tmp_path, name, data)


def test_one_of_several_tables_is_chosen_by_name(tmp_path):
    data = zipped({"a.csv": "x\n", "d/b.csv": "id,name\n1,Ayr\n"})
    with pytest.raises(InputError, match=r"'a.csv', 'd/b.csv'; set the source's `member`"):
        read(tmp_path, "t.zip", data)
    assert read(tmp_path, "t.zip", data, member="b.csv") == ROWS
    with pytest.raises(InputError, match=r"no member 'c.csv'"):
        read(tmp_path, "t.zip", data, member="c.csv")
    with pytest.raises(InputError, match="another archive"):
        read(tmp_path, "t.tar.gz", gzip.compress(b"x"))


@pytest.mark.parametrize("encoding", [{}, {"Content-Encoding": "gzip"}])
def test_a_download_is_unpacked_once(tmp_path, encoding):
    with TableServer(gzip.compress(JSON)) as server:
        server.headers = {"Content-Disposition": 'attachment; filename="t.json.gz"', **encoding}
        table = open_table(Source(url=server.url.removesuffix(".csv")), tmp_path)
    assert [row.values for row in table.rows({})] == ROWS
