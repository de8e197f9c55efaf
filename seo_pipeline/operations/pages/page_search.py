"""Finding pages by words or URL, by type, status and finding, and by partition or deploy.

A search costs in proportion to its matches, all of which it ranks. The counts beside the filters
read an index of every page.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from seo_pipeline.content.urls import Address
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.jobs import Status
from seo_pipeline.domain.pages import Page, page_name, split_type
from seo_pipeline.domain.search_text import fold
from seo_pipeline.domain.wording import suggest
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import job_records, page_changes
from seo_pipeline.ledger.history.page_changes import Span
from seo_pipeline.ledger.outputs import deploys
from seo_pipeline.ledger.queue.counts import by_status, of_site
from seo_pipeline.ledger.search import queries
from seo_pipeline.ledger.search.queries import Selection
from seo_pipeline.operations.locales import locale_choice
from seo_pipeline.operations.locales.locale_choice import code_of, types_of
from seo_pipeline.operations.phrases import MISSING, UNDEPLOYED, reason
from seo_pipeline.operations.workspace import lookup, why_not_found

SCREENFUL = 50
MOST_COUNTED = 20_000
"""Counting a search's pages by filter takes longer than ranking them."""
STATUSES = [*map(str, Status), queries.REMOVED]
_FILTERS = ("locale", "type", "status", "finding")
_NOT_TEXT = re.compile("[\ud800-\udfff]")
"""Python gives these for bytes of a command line that are not UTF-8."""
_HOST = re.compile(r"(?:https?:)?//[^/]*|[^/\s]+\.[^/\s]+(?=/)|localhost(?::\d+)?(?=/)", re.I)


@dataclass(frozen=True)
class Question:
    """What a person asks of a list. The names are those of the console's query."""

    q: str = ""
    type: str = ""
    status: str = ""
    finding: str = ""
    deploy: str = ""
    partition: str = ""
    events: str = ""
    """As FIRST-LAST, this keeps the partition's changed and unfinished pages."""
    run: str = ""
    locale: str = ""

    def __post_init__(self) -> None:
        if not all(
            map(str.isprintable, (self.type, self.finding, self.locale))
        ) or _NOT_TEXT.search(self.q):
            raise InputError("the search or a filter holds something that is not text")
        if self.status and self.status not in STATUSES:
            raise InputError(
                f"there is no status {self.status!r}; {suggest(self.status, STATUSES)}"
            )


class ListedPage(NamedTuple):
    page_id: int
    page: str
    locale: str
    title: str | None
    next_title: str | None
    """This is its newest revision's, if the live page has another."""
    path: str | None
    status: str
    reason: str
    checks: list[str]
    is_missing: bool


class Found(NamedTuple):
    pages: list[ListedPage]
    total: int | None
    """This is None for words that match too many pages. `counts` then only names values."""
    counts: dict[str, Counter[str]]
    """For each filter, how many pages each of its values would list beside the other filters."""
    next_start: int | None
    why_none: str | None
    """The search named a translation that has no page, for this reason."""


def page_by_id(tx: Transaction, page_id: int) -> Page | None:
    """Ids are the project's, so one of another site's pages counts as none."""
    page = pages.by_id(tx, [page_id]).get(page_id)
    return page if page and pages.by_key(tx, page.type, page.key) == page else None


def named(tx: Transaction, text: str) -> Page | None:
    """Return the page with this `type/key` or URL, which may lack its scheme or its host."""
    if "/" not in text:
        return None
    path = _path_in(tx, text) or f"/{text}"
    spellings = text, path, path.lower(), path.removesuffix("index.html")
    return next(filter(None, (lookup(tx, spelling) for spelling in dict.fromkeys(spellings))), None)


def _path_in(tx: Transaction, text: str) -> str | None:
    """Return the path in what is surely a URL. Any host will do, as a site may have had another."""
    own = urlsplit(tx.site.config.base_url).netloc.lower()
    host = _HOST.match(text)
    start = host.end() if host else len(own) if text.lower().startswith(f"{own}/") else 0
    return re.split("[?#]", text[start:])[0] if text[start:].startswith("/") else None


def understood(tx: Transaction, asked: Question) -> Question:
    """Spell a question's locale as the site does. Raises `InputError` if it has no such locale."""
    if not asked.locale:
        return asked
    return replace(asked, locale=locale_choice.spelled(asked.locale, locale_choice.codes(tx)))


def _split(tx: Transaction, asked: Question) -> tuple[Question, str]:
    """Take the type and locale of a search like `city/mun@de` for filters. Return its words too."""
    config, (page_type, slash, key) = tx.site.config, asked.q.partition("/")
    if not (slash and page_type in config.declared_types and asked.type in ("", page_type)):
        return asked, asked.q
    stem, at, given = key.rpartition("@")
    for code in config.all_locales if at and config.locales else ():
        if pages.is_same_locale(code, given) and asked.locale in ("", code):
            return replace(asked, type=page_type, locale=code), unquote(stem)
    return replace(asked, type=page_type), unquote(key)


def selection_of(tx: Transaction, asked: Question) -> Selection:
    types = types_of(tx, asked.locale, asked.type)
    which = Selection("", False, _recorded(tx, asked), types, asked.status, asked.finding)
    if not asked.q:
        return which
    if page := named(tx, asked.q):
        is_within = which.page_ids is None or page.id in which.page_ids
        return replace(which, page_ids=[page.id] if is_within else [])
    text, path = asked.q, _path_in(tx, asked.q)
    if path:
        text = Address(tx.site.config.base_url).path_of(path) or unquote(path)
    else:
        narrowed, text = _split(tx, asked)
        if narrowed != asked:
            which = replace(which, types=types_of(tx, narrowed.locale, narrowed.type))
    if path and not asked.q.lower().startswith(("/", "http")):
        # Without a scheme its host was a guess, which a title such as "Node.js/Deno" fits too.
        as_words = replace(which, folded=fold(asked.q))
        if as_words.folded and queries.page_ids(tx, as_words, 0, 1):
            return as_words
    if folded := fold(text):
        return replace(which, folded=folded, is_path=bool(path))
    return which if text in ("", "/") else replace(which, page_ids=[])


def _recorded(tx: Transaction, asked: Question) -> list[int] | None:
    """Return the pages of the deploy or partition that a record in Dagster links to."""
    if asked.deploy:
        return [page_id for page_id, _, _ in deploys.changes_of(tx, asked.deploy).pages]
    if not asked.partition:
        return None
    if not (ends := re.fullmatch(r"([0-9]{1,18})-([0-9]{1,18})", asked.events)) and asked.events:
        raise InputError(f"events must be two whole numbers, as in 10-20, not {asked.events!r}")
    span = ends and Span(int(ends[1]), int(ends[2]), asked.run or None)
    ids = {partition.key: partition.id for partition in pages.all_partitions(tx)}
    if asked.partition not in ids:
        raise InputError(f"there is no partition {asked.partition!r}")
    return page_changes.pages_of_partition(tx, ids[asked.partition], span)


def find(tx: Transaction, asked: Question, start: int = 0) -> Found:
    """Return a screenful of pages, after the first `start`."""
    if asked.q and (why_none := why_not_found(tx, asked.q)) and not named(tx, asked.q):
        return Found([], 0, {}, None, why_none)
    config, which, total = tx.site.config, selection_of(tx, asked), 0
    filters, _ = _split(tx, asked)
    counts: dict[str, Counter[str]] = {name: Counter() for name in _FILTERS}
    groups = queries.groups(tx, which, MOST_COUNTED + 1 if which.folded else None)
    for group, count in groups.items():
        values = {"type": [split_type(group.type)[0]], "locale": [code_of(config, group.type)]}
        values |= {"status": [group.status], "finding": list(group.checks)}
        failing = {
            name for name, choices in values.items() if getattr(filters, name) not in ("", *choices)
        }
        total += 0 if failing else count
        for name, own in values.items():
            if failing <= {name}:
                counts[name].update(dict.fromkeys(own, count))
    is_counted = not which.folded or groups.total() <= MOST_COUNTED
    if not is_counted:  # the pages that were not reached may be of any type and status
        counts["type"].update(list(config.declared_types))
        counts["locale"].update(list(config.all_locales))
        counts["status"].update(+by_status(of_site(tx)))
    if not (config.locales or asked.locale or counts["locale"].keys() - {config.language}):
        del counts["locale"]
    has_any = start < total or not is_counted
    page_ids = queries.page_ids(tx, which, start, SCREENFUL + 1) if has_any else []
    following = start + SCREENFUL if page_ids[SCREENFUL:] else None
    return Found(
        _listed(tx, page_ids[:SCREENFUL]), total if is_counted else None, counts, following, None
    )


def _listed(tx: Transaction, page_ids: Sequence[int]) -> list[ListedPage]:
    mode = controls.mode(tx)
    records = job_records.records(tx, job_records.JobFilter(page_ids=page_ids), None)
    reasons = {job.page_id: reason(job, mode) for job in records}
    undeployed = deploys.undeployed(tx, page_ids)

    def why(row: Any) -> str:
        if row.status != Status.SUCCEEDED:
            return reasons[row.page_id]
        settled = UNDEPLOYED if row.page_id in undeployed else reasons[row.page_id]
        return MISSING if row.missing_at else settled

    return [
        ListedPage(
            row.page_id,
            page_name(row.type, row.key),
            code_of(tx.site.config, row.type),
            row.title,
            row.newest_title if row.newest_title != row.title else None,
            row.path,
            row.status,
            why(row),
            row.checks.split("|")[1:],
            bool(row.missing_at),
        )
        for row in queries.describe(tx, page_ids)
    ]
