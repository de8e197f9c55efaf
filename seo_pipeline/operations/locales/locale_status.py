"""How far each of a site's locales has come, and a page's versions in the others."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import TypedDict

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.jobs import BROKEN, LEASED, QUEUED, Status
from seo_pipeline.domain.pages import Page, page_name, split_type
from seo_pipeline.ledger.catalog import pages, plans
from seo_pipeline.ledger.catalog.plans import LocaleSummary
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import publications
from seo_pipeline.ledger.queue import counts
from seo_pipeline.operations.locales.locale_choice import code_of

_NOT_PLANNED = LocaleSummary(pages=0, fates={}, untranslated=0, causes={}, fallbacks={})


class LocaleStatus(TypedDict):
    pages: int
    """The plan asks for this many."""
    published: int
    waiting: int
    """These are pending, eligible or in hand."""
    in_review: int
    failed: int
    untranslated: int
    causes: dict[str, str]
    fallbacks: dict[str, int]
    missing_messages: int | None
    dropped: bool
    """It has left `site.yaml`, and is listed until its pages are down."""


class PlannedLocale(LocaleSummary):
    missing_messages: int | None


class Version(TypedDict):
    locale: str
    page: str
    page_id: int | None
    """This is None if the locale has never had the page."""
    state: str


def planned_locales(tx: Transaction) -> Mapping[str, LocaleSummary]:
    plan = plans.by_id(tx, tx.site.plan_id) if tx.site.config.locales else None
    return plan.summary.locales if plan else {}


@lru_cache(maxsize=256)
def missing_messages(snapshot: Snapshot, code: str) -> int | None:
    """Count the messages that a locale's catalog lacks. This is None if it cannot be read."""
    from seo_pipeline.content.site_messages import count_missing_messages

    locale = snapshot.config.all_locales.get(code)
    try:
        return count_missing_messages(snapshot, locale) if locale else 0
    except InputError:  # another version's plan accepted it; the next plan names the line
        return None


def with_messages(
    snapshot: Snapshot, locales: Mapping[str, LocaleSummary]
) -> dict[str, PlannedLocale]:
    return {
        code: PlannedLocale(**locale, missing_messages=missing_messages(snapshot, code))
        for code, locale in locales.items()
    }


def locale_status(tx: Transaction) -> dict[str, LocaleStatus]:
    """This is empty for a site without `locales`."""
    config = tx.site.config
    if not config.locales:
        return {}
    jobs: dict[str, Counter[str]] = defaultdict(Counter)
    published: Counter[str] = Counter()
    for name, by_status in counts.by_type(tx).items():
        jobs[code_of(config, name)].update(by_status)
    for name, count in pages.published_by_type(tx).items():
        published[code_of(config, name)] += count
    planned, found = planned_locales(tx), {}
    for code, own in jobs.items():
        plan, is_dropped = planned.get(code, _NOT_PLANNED), code not in config.all_locales
        if not is_dropped or published[code] or own.keys() - {Status.SUCCEEDED, Status.CANCELED}:
            found[code] = LocaleStatus(
                pages=plan["pages"],
                published=published[code],
                waiting=sum(own[status] for status in QUEUED | LEASED),
                in_review=own[Status.READY_FOR_REVIEW],
                failed=sum(own[status] for status in BROKEN),
                untranslated=plan["untranslated"],
                causes=plan["causes"],
                fallbacks=plan["fallbacks"],
                missing_messages=missing_messages(tx.site.snapshot, code),
                dropped=is_dropped,
            )
    return found


def versions(tx: Transaction, page: Page) -> list[Version]:
    """List the page in each locale that its type is in, this one included."""
    config, declared = tx.site.config, split_type(page.type)[0]
    if not (config.locales and (settings := config.declared_types.get(declared))):
        return []
    locales = (locale for code, locale in config.all_locales.items() if settings.is_in(code))
    found = {
        name: pages.by_key(tx, name, page.key) for name in (o.type_of(declared) for o in locales)
    }
    live = publications.labels(tx, [other.id for other in found.values() if other])
    planned, listed = planned_locales(tx), []
    for page_type, other in found.items():
        code, name = code_of(config, page_type), page_name(page_type, page.key)
        state = "published" if other and other.id in live else "not published"
        if other is None or other.removed:
            cause = planned.get(code, _NOT_PLANNED)["causes"].get(name)
            is_left_out = split_type(page_type)[1] and not page.removed
            state = f"untranslated: {cause}" if cause else "untranslated" if is_left_out else state
        listed.append(
            Version(locale=code, page=name, page_id=other.id if other else None, state=state)
        )
    return listed


def translation_named(config: SiteConfig, name: str) -> tuple[str, str] | None:
    """Return the type and key that a name has if it is read as one of the site's translations."""
    readings = reversed(pages.readings_in(config, name))
    return next(((t, key) for t, key in readings if split_type(t)[1] and t in config.types), None)


def no_page(config: SiteConfig, page_type: str, key: str, cause: str | None) -> str | None:
    """Say why a row has no page in a locale. `cause` is why it is untranslated, if it is."""
    name, code = page_name(page_type, key), code_of(config, page_type)
    if not config.types[page_type].is_in(code):
        return (
            f"{name} has no page: {code} is not among the `locales` of {split_type(page_type)[0]}"
        )
    return cause and f"{name} has no page, as it is untranslated: {cause}"


def why_no_page(tx: Transaction, name: str) -> str | None:
    """Say what the last plan knew of a translation that the ledger does not have."""
    config = tx.site.config
    if not (named := translation_named(config, name)):
        return None
    page_type, key = named
    plan = planned_locales(tx).get(code_of(config, page_type), _NOT_PLANNED)
    cause = plan["causes"].get(page_name(page_type, key))
    if not cause and plan["untranslated"] > len(plan["causes"]):  # a plan keeps only the first
        original = pages.by_key(tx, split_type(page_type)[0], key)
        if original and not original.removed:
            cause = "`seo-pipeline render` names the empty cell"
    return no_page(config, page_type, key, cause)
