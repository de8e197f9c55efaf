"""A run's config: the pages that it is narrowed to, and the work that it queues again."""

from enum import StrEnum, auto

import dagster as dg
from pydantic import Field

from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.events import EventKind
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.history import events
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations.locales import locale_choice
from seo_pipeline.operations.redo import Redo, redo
from seo_pipeline.operations.workspace import Transaction, Workspace
from seo_pipeline.orchestration import names
from seo_pipeline.stages.worker import Worker

SELECTION_KEY = "seo_selection"

_REDOS_REMEMBERED = 10_000


class RedoChoice(StrEnum):
    """What a run does again. Dagster offers these members by name."""

    nothing = auto()
    sections = auto()
    render = auto()
    validate = auto()
    publish = auto()


class Selection(dg.ConfigurableResource):  # type: ignore[type-arg]
    """Narrows a run to some pages, or has it work on unchanged ones. It applies to every step."""

    pages: list[str] = Field(
        [], description="Only these pages, each as type/key, type/key@locale or a URL."
    )
    locale: str | None = Field(None, description="Only the partitions of this locale, such as de.")
    redo: RedoChoice | None = Field(
        RedoChoice.nothing,
        description="What to do again for unchanged pages. `sections` buys their model text anew.",
    )


def prepare(
    context: dg.AssetExecutionContext, workspace: Workspace, worker: Worker, selection: Selection
) -> Scope:
    """Queue what the run asks to redo, and return the part of its partitions that it asks for."""
    keys = list(context.partition_keys)
    with worker.read() as tx:
        ids = {partition.key: partition.id for partition in pages.all_partitions(tx)}
        if selection.locale:
            own = _partitions_in(tx, selection.locale)
            keys = [key for key in keys if ids.get(key) in own]
    within = frozenset(ids[key] for key in keys if key in ids)
    scope = Scope() if len(within) == len(ids) else Scope(within)
    if selection.pages:
        named = workspace.find_pages(selection.pages)[worker.site_name]
        scope = Scope.of_pages(page.id for page in named if page.partition_id in within)
        key_of = {id_: key for key, id_ in ids.items()}
        strays = [
            f"{p.name} is in {key_of[p.partition_id]}" for p in named if p.id not in scope.page_ids
        ]
        _mention_strays(context, strays, has_others=bool(scope.page_ids))
    if selection.redo not in (None, RedoChoice.nothing):
        _redo_once(context, worker, keys, scope, Redo(str(selection.redo)))
    return scope


def _partitions_in(tx: Transaction, locale: str) -> frozenset[int]:
    try:
        code = locale_choice.spelled(locale, locale_choice.codes(tx))
    except InputError as error:
        raise dg.Failure(f"`locale`: {error}", allow_retries=False) from None
    return locale_choice.partition_ids(tx, code)


def _mention_strays(
    context: dg.AssetExecutionContext, strays: list[str], *, has_others: bool
) -> None:
    if not strays or names.STARTED_BY_TAG in context.run.tags:  # `run` goes on to their ranges
        return
    cause = f"`pages` names pages outside this run's partitions: {'; '.join(strays)}"
    # Another of a backfill's runs may have them.
    if not (has_others or names.BACKFILL_TAG in context.run.tags):
        raise dg.Failure(cause, allow_retries=False)
    context.log.warning(cause)


def _redo_once(
    context: dg.AssetExecutionContext, worker: Worker, keys: list[str], scope: Scope, what: Redo
) -> None:
    """Whichever step of a run or backfill comes to a partition first queues its work."""
    asker = context.run.tags.get(names.BACKFILL_TAG, context.run.run_id)
    with worker.read() as tx:
        earlier = events.of_site(tx, [EventKind.REDO], _REDOS_REMEMBERED)
        details = (event.detail for event in earlier)
        done = (detail["partitions"] for detail in details if detail.get("asker") == asker)
        left = set(keys).difference(*done)
        ids = frozenset(part.id for part in pages.all_partitions(tx) if part.key in left)
        named = pages.by_id(tx, scope.page_ids).values()
    if not left:
        return
    if scope.partition_ids == frozenset():
        part = Scope.of_pages(page.id for page in named if page.partition_id in ids)
    else:
        part = Scope(ids)
    queued = redo(worker, part, what)
    with worker.write() as tx:
        detail = {"what": what, "pages": queued, "asker": asker, "partitions": sorted(left)}
        tx.events.add(EventKind.REDO, detail=detail)
