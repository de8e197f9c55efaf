"""Decides which row each page at a destination was made from."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from operator import itemgetter
from urllib.parse import unquote

import orjson
from selectolax.lexbor import LexborHTMLParser

from seo_pipeline.content import urls
from seo_pipeline.content.renderers.recognition import main_text
from seo_pipeline.domain.errors import PageError
from seo_pipeline.domain.pages import cell_text, page_name
from seo_pipeline.stages.plan.adoption.survey import Survey
from seo_pipeline.stages.plan.desired_page import DesiredPage
from seo_pipeline.stages.plan.diff import Diff
from seo_pipeline.stages.plan.facts import row_context
from seo_pipeline.stages.plan.reading.reader import key_in

_NOT_WORD = re.compile(r"[\W_]+")

Match = tuple[DesiredPage, str]
"""A page, and the path that it has at the destination."""


def match_pages(diff: Diff, survey: Survey) -> dict[str, Match]:
    """Return the page at each place. Where rows ask for one URL, the page's own words decide."""
    options: dict[str, list[Match]] = defaultdict(list)
    for page, path in _possible(diff):
        item = survey.pages.get(place := survey.renderer.place_of(path))
        if item and not item.redirect_to:
            options[place].append((page, path))
    matches = _by_identity(diff, survey)
    placed = {page for page, _ in matches.values()}
    chances = Counter(page for found in options.values() for page, _ in found)
    contested = []
    for place in options.keys() - matches.keys():
        (page, _), *others = options[place]
        if others or chances[page] > 1:
            contested.append(place)
        elif page not in placed:
            matches[place] = options[place][0]
    ranked = []
    for place, body in survey.read(sorted(contested)):
        text = main_text(LexborHTMLParser(body.decode(errors="replace")))
        key = survey.renderer.key_in(body)  # a cell may match an export's date by chance
        for page, path in options[place]:
            # Among equals a suffix goes first, as it spells its page's key.
            fit = key in (page.key, unquote(page.key)), _likeness(page, text)
            rank = fit, path != asked_path(page), path == page.path
            ranked.append((rank, place, page, path))
    for _, place, page, path in sorted(ranked, key=itemgetter(0), reverse=True):
        if place not in matches and page not in placed:
            matches[place] = page, path
            placed.add(page)
    return matches


def asked_path(page: DesiredPage) -> str:
    return page.wanted_path or page.path or ""


def _possible(diff: Diff) -> Iterator[Match]:
    """Yield each path at which a page may be: the one that it asks for, or that with its suffix."""
    types = diff.snapshot.config.types
    _guess_urls(diff)
    for page in diff.pages:
        if not (asked := asked_path(page)):
            continue
        paths = {asked, page.path or asked}
        others = urls.alternatives(asked, page.key, columns=len(types[page.type].identity))
        paths.update((next(others), next(others)))
        yield from ((page, path) for path in sorted(paths))


def _guess_urls(diff: Diff) -> None:
    """Say what URL each page that cannot be made now would ask for, so that it keeps its own."""
    config = diff.snapshot.config
    if not (unmade := [page for page in diff.pages if not page.path]):
        return
    by_name = {page.name: page for page in diff.pages}
    for page in unmade:
        if (link := config.types[page.type].parent) and page.bad_row:
            page.parent = by_name.get(page_name(link.type, key_in(page.bad_row, link.column) or ""))
    while unmade:  # a child's URL may need its parent's
        for page in unmade:
            with suppress(PageError):
                if not page.parent or asked_path(page.parent):
                    page.wanted_path = diff.templates[page.type].path(row_context(config, page))
        rest = [page for page in unmade if not page.wanted_path]
        unmade = rest if len(rest) < len(unmade) else []


def post_identity(site: str, page: DesiredPage) -> str:
    return page.known.post_identity(site) if page.known else f"{site}:{page.name}"


def _by_identity(diff: Diff, survey: Survey) -> dict[str, Match]:
    """A post of ours says which page it is."""
    named = {item.identity: item.place for item in survey.pages.values() if item.identity}
    if not named:
        return {}
    sites = diff.snapshot.config.name, diff.snapshot.config.renamed_from
    matches = {}
    for page in diff.pages:
        identities = (post_identity(site, page) for site in sites if site)
        if place := next(filter(None, map(named.get, identities)), None):
            matches[place] = page, place
    return matches


def _likeness(page: DesiredPage, text: str) -> int:
    """Count the characters of a row's cells that a page shows, twice if exactly as they are."""
    row = orjson.loads(page.first_row) if page.rows else page.bad_row or {}
    cells = {"".join(cell_text(cell).split()) for cell in row.values() if cell}
    letters = _letters(text)
    return sum(
        len(cell) * ((cell in text) + ((_letters(cell) or cell) in letters)) for cell in cells
    )


def _letters(text: str) -> str:
    return _NOT_WORD.sub("", text).casefold()
