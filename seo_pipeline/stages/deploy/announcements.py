"""What follows a deploy that is live: `live` hooks and IndexNow. A failure here undoes nothing."""

from collections.abc import Callable
from functools import partial

from seo_pipeline.destinations import hooks, indexnow
from seo_pipeline.destinations.calls import CallFailed
from seo_pipeline.destinations.protocol import DestinationError, Document, Held, Refused
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.files import PAGE, REDIRECT
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import deploys, objects, publications
from seo_pipeline.policy import retries
from seo_pipeline.stages.deploy.outside_calls import Caller
from seo_pipeline.stages.publish.site_writer import SiteWriter


def publish_key(caller: Caller) -> None:
    """Straight to the destination: the file's name is the key, so the ledger cannot list it."""
    settings = caller.settings.indexnow
    if settings is None:
        return

    def write() -> None:
        key = indexnow.key_of(settings)
        wanted = digest(key.encode())
        document = Document(indexnow.key_path(key), key.encode(), wanted, overwrite=True)
        try:
            (outcome,) = caller.writer.destination.put([document])
        except DestinationError as error:
            outcome = Refused(str(error))
        if not (isinstance(outcome, Held) and outcome.digest == wanted):
            cause = outcome.cause if isinstance(outcome, Refused) else "it was not read back"
            raise CallFailed(hooks.redact(cause, [settings.key_env]))

    caller.call("the IndexNow key file", write)


def announce(writer: SiteWriter) -> list[str]:
    """Tell of each live deploy that has not been told of, oldest first. Returns what failed."""
    with writer.read() as tx:
        owed = deploys.unannounced(tx)
    errors = []
    down: dict[Callable[[Caller], None], CallFailed] = {}
    for deploy in owed:
        caller, progress = Caller(writer, deploy), deploy.progress
        for tell in (_tell_hooks, _tell_indexnow):
            if tell not in down:
                try:
                    tell(caller)
                except CallFailed as error:
                    down[tell] = error
                    errors.append(str(error))
        causes = [*map(str, down.values()), *filter(None, [progress.indexnow_refusal])]
        errors += [cause for cause in causes if cause not in errors]
        progress.error = "; ".join(causes) or None
        with writer.write() as tx:
            deploy.due_at = None
            if down:
                asked = max(error.retry_after or 0 for error in down.values())
                retries.postpone_deploy(tx, deploy, asked)
            if causes:
                tx.events.add(
                    EventKind.ANNOUNCING_FAILED,
                    detail={"deploy": deploy.id, "cause": progress.error},
                )
            deploys.save(tx, deploy)
    return errors


def _tell_hooks(caller: Caller) -> None:
    caller.run_hooks("live")


def _tell_indexnow(caller: Caller) -> None:
    settings, progress = caller.settings.indexnow, caller.deploy.progress
    if settings is None or progress.indexnow_refusal:
        return
    with caller.writer.read() as tx:
        paths = _changed_pages(tx, caller.deploy.id)
    left = [path for path in paths if path > progress.indexnow_through]
    for start in range(0, len(left), indexnow.URLS_PER_CALL):
        batch = left[start : start + indexnow.URLS_PER_CALL]
        # Outside the call: a variable that is missing here is no refusal by the service.
        submit = partial(
            indexnow.submit, settings, indexnow.key_of(settings), caller.address, batch
        )
        try:
            caller.call(
                "IndexNow", submit, partial(setattr, progress, "indexnow_through", batch[-1])
            )
        except CallFailed as error:
            if error.transient:
                raise
            progress.indexnow_refusal = str(error)
            return


def _changed_pages(tx: Transaction, deploy_id: str) -> list[str]:
    """Pages that came, went, moved or say something new. New links or a new layout are no news."""
    changes = deploys.changes_of(tx, deploy_id)
    page_ids = [page_id for page_id, before, after in changes.pages if before or after]
    new = publications.of(tx, [page_id for page_id, before, _ in changes.pages if not before])
    hidden = {page_id for page_id, publication in new.items() if publication.noindex}
    theirs = objects.of_pages(tx, set(page_ids) - hidden, PAGE, REDIRECT)
    touched = {*changes.added, *changes.changed, *changes.removed}
    return sorted({one.path for one in theirs} & touched | {"/"} & set(changes.added))
