from urllib.parse import quote

import pytest

from seo_pipeline.operations.pages.readable_urls import readable_url


@pytest.mark.parametrize("path", ["/ja/日本/", "/ar/مصر/", "/hi/दिल्ली/", "/köln/", "/plain/"])
def test_visible_letters_are_spelled_out(path):
    assert readable_url(f"https://a.example{quote(path)}") == f"https://a.example{path}"


@pytest.mark.parametrize(
    "escaped",
    ["%2F", "%2541", "%20", "%1B", "%FF", "%E6%97", "%C0%AF"]
    + [quote(text) for text in (*"\x9b\u202e\u200b\u3000\u3164\uff0f\u2028", "e\u0301")],
)
def test_what_is_unseen_or_would_be_another_url_stays_escaped(escaped):
    assert readable_url(f"/a{escaped}/") == f"/a{escaped}/"
