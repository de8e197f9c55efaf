"""What the columns offer beyond a title: hubs, tags, a picture, a position and a summary.

Each column here has a cell for each page.
"""

import math
import re
from collections.abc import Sequence

from seo_pipeline.operations.first_site import vocabulary as words
from seo_pipeline.operations.first_site.columns import Column, Kind, number_in

_PAGES_TO_SORT = 8
"""Fewer pages are sorted only by a column whose header says that it is for that."""
_MOST_HUBS, _MOST_TAGS = 500, 2_000
_LONGEST_LABEL = 50
_NO_SLUG = re.compile(r"[^-a-z0-9_]")


def find_hub(columns: Sequence[Column]) -> Column | None:
    return max(filter(_sorts_pages, columns), key=_hub_score, default=None)


def _sorts_pages(column: Column) -> bool:
    sizes, pages = list(column.counts.values()), len(column.cells)
    if column.kind is not Kind.TEXT or column.length > _LONGEST_LABEL or column.filled < 0.6:
        return False
    if not 2 <= len(sizes) <= min(_MOST_HUBS, sum(sizes) / 2) or max(sizes) > 0.85 * sum(sizes):
        return False
    if column.says(words.NO_CATEGORY + words.CONTACT + words.SECRET):
        return False
    if column.says(words.CATEGORY + words.PLACE + ("symbol", "ticker")):
        return True
    is_named = column.is_wordy and column.share(lambda cell: cell[0].isdigit()) < 0.5
    return pages >= _PAGES_TO_SORT and is_named and sum(sizes) >= 3 * len(sizes)


def _hub_score(column: Column) -> float:
    """A good hub is called one, reads well, and is about as large as there are hubs."""
    said = max(column.says(words.CATEGORY), 0.9 * column.says(words.PLACE))
    balance = abs(math.log(len(column.counts) / math.sqrt(len(column.cells))))
    largest = max(column.counts.values()) / len(column.cells)
    is_readable = column.is_wordy or column.says(words.PLACE) > 0
    return bool(said) + 0.3 * said + is_readable + 2 * column.filled - 0.4 * balance - largest


def find_tags(columns: Sequence[Column]) -> Column | None:
    return max(filter(_tags_pages, columns), key=lambda col: col.says(words.TAGS), default=None)


def _tags_pages(column: Column) -> bool:
    if column.kind is not Kind.LIST or column.holds_urls or column.filled < 0.3:
        return False
    tags = column.items
    if not 2 <= len(tags) <= _MOST_TAGS or max(map(len, tags)) > 2 * _LONGEST_LABEL:
        return False
    if column.says(words.TAGS):
        return tags.total() > len(tags)
    is_wordy = sum(len(tag) > 3 for tag in tags) > len(tags) / 2
    return len(column.cells) >= _PAGES_TO_SORT and is_wordy and tags.total() >= 3 * len(tags)


def find_image(columns: Sequence[Column]) -> Column | None:
    pictures = [column for column in columns if column.holds_images]
    return max(pictures, key=lambda col: (col.filled > 0.5, col.says(words.IMAGE)), default=None)


def find_position(columns: Sequence[Column]) -> list[Column]:
    found = []
    for vocabulary, most in ((words.LATITUDE, 90), (words.LONGITUDE, 180)):
        called = [col for col in columns if col.says(vocabulary) and holds_degrees(col, most)]
        found += sorted(called, key=lambda column: -column.says(vocabulary))[:1]
    return found if len(set(found)) == 2 and len(found[0].cells) > 1 else []


def holds_degrees(column: Column, most: int) -> bool:
    degrees = [most + 1 if (own := number_in(cell)) is None else own for cell in column.counts]
    return column.kind is Kind.NUMBER and max(map(abs, degrees), default=most + 1) <= most


def find_summary(columns: Sequence[Column]) -> Column | None:
    texts = [
        column
        for column in columns
        if column.says(words.SUMMARY) and column.variety > 0.3
        if column.kind in (Kind.PROSE, Kind.HTML) or (column.is_wordy and column.length > 20)
    ]
    return max(texts, key=lambda col: (col.filled > 0.5, col.says(words.SUMMARY)), default=None)


def find_slug(columns: Sequence[Column]) -> Column | None:
    slugs = (col for col in columns if col.says(("slug", "handle")) and col.kind is Kind.TEXT)
    return next((col for col in slugs if col.variety == 1 and not col.share(_NO_SLUG.search)), None)
