"""What `init` chose and why, and what the user should see to."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from seo_pipeline.domain.wording import listed
from seo_pipeline.operations.first_site.columns import spoken
from seo_pipeline.operations.first_site.outline import Outline
from seo_pipeline.operations.first_site.reading import row_list, with_option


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
        typed = "; ".join(f"{kind} for {listed(names, most=3)}" for kind, names in by_type.items())
        yield f"Types, which every cell fits: {typed} (--type)."
    yield f"Language: {outline.language}, which spells numbers, dates and URLs (--language)."
    if hidden := [repr(col) for col in outline.hidden if col.counts]:
        yield f"Left off the pages, as not meant for visitors: {listed(hidden)}."


def warnings(outline: Outline) -> Iterator[str]:
    reading, key = outline.reading, outline.identity.columns
    yield from map(with_option, reading.table.notices)
    if reading.lacks_header:
        yield "the first row looks like data; put a row of column names above it, and init again"
    if len(reading.faults) > len(reading.numbers) / 3:
        yield "many rows are malformed; if a rare sign parts the cells, use --source delimiter=SIGN"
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
    if keyless := [number for number, *row in cells if None in row]:
        yield f"{row_list(keyless)}: no page, as a cell of the key is empty"
    rows = zip(reading.numbers, *(column.cells for column in outline.columns), strict=True)
    bare = [number for number, *row in rows if row[2:] and row[0] and not any(row[1:])]
    if bare and not outline.identity.is_grouped:
        yield f"{row_list(bare)}: only the first cell is filled; leave headings out with `where`"
    for cause in Counter(reading.faults.values()):
        faulty = [number for number, fault in reading.faults.items() if fault == cause]
        yield f"{row_list(faulty)}: no page, as {cause}"
    for name, cause in outline.doubts.items():
        yield f"{name!r} stays text: {with_option(cause)}"
