"""`bad_url`: links and images that a cell has filled with something other than a URL or a path.

An http(s) URL and a path that starts with one `/` are sound, and in an `href` so are `#top`,
`mailto:` and `tel:`. `www.example.com`, `a.png`, `//example.com`, `ftp:` and an empty cell are not.
Links in Markdown cells and in sections count too, but not what a template spells out itself.

A script URL was taken out when the page was rendered, so it is traced from the tag that lacks one.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from html import unescape
from urllib.parse import unquote

from seo_pipeline.content.links import ATTRIBUTE, TAG_ATTRIBUTES
from seo_pipeline.content.templates.safe_links import is_script_url
from seo_pipeline.content.urls import is_web_url

# Every page is scanned, so the pattern itself passes over a link or image within the site. It
# looks at a tag's first letter and for the commonest link first, which more than halves its time.
_URL_NAME = r'(?: href| src|(?: [a-z-]+="[^"]*")+? (?:href|src))'
_ORDINARY = rf'{_URL_NAME}="(?:/(?!/)|#)[ !#-\[\]-~]*+"'
_UNUSUAL_TAG = re.compile(
    rf"<(?=[aeisvAEISV])(?!a{_ORDINARY})((?i:a|img|area|iframe|source|video|audio|embed))"
    rf"(?=[\s>])(?!{_ORDINARY})({TAG_ATTRIBUTES})>",
    re.ASCII,
)
_MARKDOWN_TARGET = re.compile(r"\]\(\s*<?([a-zA-Z][\w+.-]*:[^\s)>]*)")
_MOST_TRACED = 1000
"""Each is searched for in every cell."""


def bad_urls(shown: str, source: Callable[[], object], authored: Callable[[], str]) -> list[str]:
    """Return the bad values of `href` and `src` that the page's data gave.

    `source` gives that data and `authored` the templates' text. Both are called only in doubt.
    """
    doubts = dict.fromkeys(url for tag in _UNUSUAL_TAG.findall(shown) for url in _doubts(*tag))
    written = [url for url in doubts if url is not None and not _spells_out(authored(), url)]
    if not written and None not in doubts:
        return []
    cells = set(_cells(source()))
    folded = {unquote(cell).casefold() for cell in cells}
    bad = [url for url in written[:_MOST_TRACED] if _is_filled_in(unquote(url).casefold(), folded)]
    if None in doubts:
        bad += sorted({url for cell in cells for url in _left_out(cell)}.difference(bad))
    return bad


@lru_cache(maxsize=1024)
def _doubts(name: str, attributes: str) -> tuple[str | None, ...]:
    """Return a tag's URLs that are not sound. None stands for one that it should have."""
    given = {key.lower(): "".join(value) for key, *value in ATTRIBUTE.findall(attributes)}
    urls = {key: unescape(given[key]).strip() for key in ("href", "src") if key in given}
    if not urls:
        return () if name.lower() in ("video", "audio") or "srcset" in given else (None,)
    # A script URL that is still there is one that the site's owner wrote.
    return tuple(
        url
        for key, url in urls.items()
        if not (is_script_url(url) or (_is_link(url) if key == "href" else is_web_url(url)))
    )


def _is_link(url: str) -> bool:
    return is_web_url(url) or url.lower().startswith(("#", "mailto:", "tel:"))


def _spells_out(authored: str, url: str) -> bool:
    if not url:
        return 'href=""' in authored or 'src=""' in authored
    return f'"{url}"' in authored or f"'{url}'" in authored


def _is_filled_in(url: str, cells: set[str]) -> bool:
    if not url or url.startswith(("http:", "https:")):  # what should have completed it is unfit
        return True
    # Markdown holds a URL among other text, and a template may add a path or a query to one.
    return any(
        url in cell or (cell and url.startswith(cell) and url[len(cell)] in "/?#&")
        for cell in cells
    )


def _left_out(cell: str) -> list[str]:
    """Return the URLs in a cell that rendering takes out of their tags."""
    if is_script_url(cell):
        return [cell]
    return [url for url in _MARKDOWN_TARGET.findall(cell) if not _is_link(url)]


def _cells(value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _cells(item)
    elif value is not None:
        yield str(value).strip()
