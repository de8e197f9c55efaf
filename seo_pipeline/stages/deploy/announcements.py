"""Announces a live deploy to `live` hooks and IndexNow. A failure here undoes nothing."""

from functools import partial

from seo_pipeline.destinations import hooks, indexnow
from seo_pipeline.destinations.indexnow import KeyUnverified
from seo_pipeline.destinations.protocol import DestinationError, Document, Held, Refused
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.calls import CallFailed
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.files import PAGE, REDIRECT
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import deploys, objects, publications, redirects
from seo_pipeline.policy import retries
from seo_pipeline.stages.deploy.outside_calls import Caller
from seo_pipeline.stages.publish.site_writer import SiteWriter

VERIFICATION_WAIT = 24 * 3600
"""For this long after a deploy is live, a key that IndexNow has yet to verify is no failure."""


def publish_key(caller: Caller) -> None:
    """Write the IndexNow key file. Its name is the key, so the ledger must not list it."""
    settings = caller.settings.indexnow
    if settings is None or caller.writer.config.noindex:
        return

    def write() -> None:
        key = indexnow.key_of(settings)
        expected = digest(key.encode())
        document = Document(indexnow.key_path(key), key.encode(), expected, overwrite=True)
        try:
            (outcome,) = caller.writer.destination.put([document])
        except DestinationError as error:
            outcome = Refused(str(error))
        if not (isinstance(outcome, Held) and outcome.digest == expected):
            cause = outcome.cause if isinstance(outcome, Refused) else "it was not read back"
            raise CallFailed(hooks.redact(cause, [settings.key_env]))

    caller.call("the IndexNow key file", write)


def announce(writer: SiteWriter) -> list[str]:
    """Announce each live deploy that has not been announced, oldest first. Return the errors."""
    with writer.read() as tx:
        unannounced = deploys.unannounced(tx)
    errors: list[str] = []
    down: dict[str, CallFailed] = {}
    for deploy in unannounced:
        caller, progress = Caller(writer, deploy), deploy.progress
        live_hooks, submit = partial(caller.run_hooks, "live"), partial(_submit_urls, caller)
        for service, notify in (("hooks", live_hooks), ("IndexNow", submit)):
            if service not in down:
                try:
                    notify()
                except CallFailed as error:
                    down[service] = error
        causes = [*map(str, down.values()), *filter(None, [progress.indexnow_refusal])]
        waits = [str(error) for error in down.values() if isinstance(error, KeyUnverified)]
        failures = [cause for cause in causes if cause not in waits]
        errors += [cause for cause in failures if cause not in errors]
        previous, progress.error = progress.error, "; ".join(causes) or None
        with writer.write() as tx:
            deploy.due_at = None
            if down:
                retry_after = max(error.retry_after or 0 for error in down.values())
                retries.postpone_deploy(tx, deploy, retry_after)
            if failures or (waits and progress.error != previous):
                detail = {"deploy": deploy.id, "cause": progress.error}
                tx.events.add(EventKind.ANNOUNCING_FAILED, detail=detail)
            deploys.save(tx, deploy)
    return errors


def _submit_urls(caller: Caller) -> None:
    settings, progress = caller.settings.indexnow, caller.deploy.progress
    if settings is None or progress.indexnow_refusal or caller.writer.config.noindex:
        return
    with caller.writer.read() as tx:
        paths = _changed_pages(tx, caller.deploy.id)
        may_wait = tx.now - (caller.deploy.finished_at or 0) < VERIFICATION_WAIT
    unsent = [path for path in paths if path > progress.indexnow_through]
    for batch in chunks(unsent, indexnow.URLS_PER_CALL):
        key = indexnow.key_of(settings)  # outside the `try`: a missing variable is no refusal
        submit = partial(indexnow.submit, settings, key, caller.address, batch)
        record = partial(setattr, progress, "indexnow_through", batch[-1])
        try:
            caller.call("IndexNow", submit, record)
        except CallFailed as error:
            if error.transient or (may_wait and isinstance(error, KeyUnverified)):
                raise
            progress.indexnow_refusal = str(error)
            return


def _changed_pages(tx: Transaction, deploy_id: str) -> list[str]:
    """List the pages that came, went, moved or changed. New links or layout do not count."""
    changes = deploys.changes_of(tx, deploy_id)
    page_ids = [page_id for page_id, before, after in changes.pages if before or after]
    new = publications.of(tx, [page_id for page_id, before, _ in changes.pages if not before])
    hidden = {page_id for page_id, page in new.items() if page.noindex or page.canonical}
    files = objects.of_pages(tx, set(page_ids) - hidden, PAGE, REDIRECT)
    touched = {*changes.added, *changes.changed, *changes.removed}
    paths = {*(file.path for file in files), *redirects.former_urls(tx, set(page_ids) - hidden)}
    return sorted(paths & touched | {"/"} & set(changes.added))
