"""What `init` chose and why, and what the user should see to."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from seo_pipeline.domain.errors import listed
from seo_pipeline.operations.first_site.columns import spoken
from seo_pipeline.operations.first_site.outline import Outline


def choices_made(outline: Outline) -> Iterator[str]:
    identity, name = outline.identity, outline.name
    pages = len(outline.pages[name.parts[0].name].cells)
    yield f"Pages are identified by {spoken(identity.columns)} and named by {spoken(name.parts)}."
    yield f"Rows: {len(outline.reading.numbers):,}. Pages from them: {pages:,}."
    yield from outline.reading.notes
    yield f"Key: {identity.reason} (--key, --group-by)."
    yield f"Title: {name.reason} (--title)."
    if hub := outline.hub:
        yield f"Hubs: {hub!r} sorts the pages into {len(hub.counts):,} categories (--hub)."
    else:
        yield "Hubs: none, so the home page lists the pages (--hub)."
    if tags := outline.tags:
        yield f"Tags: {tags!r} lists {len(tags.items):,} of them, which get a page each (--tags)."
    if outline.image:
        yield f"Image: {outline.image!r} holds the addresses of pictures (--image)."
    if outline.position:
        yield f"Nearest: {spoken(outline.position)} place each page on the globe (--nearest)."
    by_type = defaultdict(list)
    for column, kind in outline.types.items():
        by_type[kind].append(repr(column))
    if by_type:
        typed = "; ".join(f"{kind} for {listed(own, most=3)}" for kind, own in by_type.items())
        yield f"Types, which every cell fits: {typed} (--type)."
    if outline.has_own_script:
        yield f"Language: {outline.language}, and URLs are spelled as it is (--language)."
    if outline.secrets:
        yield f"Left off the pages, as it may be secret: {spoken(outline.secrets)}."


def warnings(outline: Outline) -> Iterator[str]:
    reading, key = outline.reading, outline.identity.columns
    yield from reading.table.notices
    if reading.lacks_header:
        yield "the first row looks like data; put a row of column names above it, and init again"
    if not outline.identity.is_safe:
        yield (
            f"no column is a safe key. An edit to a row's {spoken(key)} makes it another page: the "
            "old one is removed with its history, and its URL is lost, with no redirect. Add an id "
            "column before you publish"
        )
    for column in outline.columns:
        if column.is_named_as_key and column not in key and 0.9 < column.variety < 1:
            if not outline.identity.is_safe:
                [(cell, count)] = column.counts.most_common(1)
                flaw = f"{cell!r} is in {count:,} rows" if count > 1 else "some rows lack one"
                yield f"{column!r} would be a safe key, but {flaw}"
            break
    cells = zip(reading.numbers, *(column.cells for column in key), strict=True)
    if keyless := [str(number) for number, *own in cells if None in own]:
        yield f"{_rows(keyless)}: no page, as a cell of the key is empty"
    for cause in Counter(reading.faults.values()):
        rows = [str(number) for number, own in reading.faults.items() if own == cause]
        yield f"{_rows(rows)}: no page, as {cause}"
    for name, cause in outline.doubts.items():
        yield f"{name!r} stays text: {cause}"


def _rows(numbers: list[str]) -> str:
    return f"{len(numbers):,} rows ({listed(numbers)})" if numbers[1:] else f"row {numbers[0]}"
