"""A deploy's outside calls: each announced in the ledger, stopped by a pause, and retried."""

from collections.abc import Callable
from functools import partial
from itertools import count

from seo_pipeline.config.deploy import DeploySettings
from seo_pipeline.content.urls import Address
from seo_pipeline.destinations import hooks
from seo_pipeline.destinations.calls import CallFailed
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.domain.failures import backoff
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.outputs import deploys
from seo_pipeline.ledger.outputs.deploys import Deploy
from seo_pipeline.ledger.queue import claims
from seo_pipeline.stages.publish.site_writer import SiteWriter
from seo_pipeline.stages.worker import POLL


def settings_of(writer: SiteWriter) -> DeploySettings:
    """Those in the file, so that a mended hook needs no plan; unless it describes another place."""
    planned, written = writer.config, writer.worker.site.config
    same = (planned.destination, planned.base_url) == (written.destination, written.base_url)
    return (written if same else planned).deploy


class Caller:
    def __init__(self, writer: SiteWriter, deploy: Deploy) -> None:
        self.writer = writer
        self.deploy = deploy
        self.clock = writer.worker.clock
        self.settings = settings_of(writer)
        self.address = Address(deploy.progress.base_url)
        self._rules = writer.config.queue

    def run_hooks(self, event: str) -> None:
        """In order, from the first that has not taken this event of this deploy."""
        asking = self.settings.hooks_for(event)
        if not asking:
            return
        with self.writer.read() as tx:
            changes = deploys.changes_of(tx, self.deploy.id)
        payload = {
            "event": event,
            "site": self.writer.config.name,
            "deploy_id": self.deploy.id,
            "added": [self.address.absolute(path) for path in changes.added],
            "changed": [self.address.absolute(path) for path in changes.changed],
            "removed": [self.address.absolute(path) for path in changes.removed],
        }
        # A receiver of both events must not take the second for a repeat of the first.
        key = self.deploy.id if event == "deploy" else f"{self.deploy.id}-{event}"
        context = self.writer.worker.site.directory, self.settings.secret_variables
        done = self.deploy.progress.hooks_done.setdefault(event, [])
        for index, (place, hook) in enumerate(asking):
            identity = digest_of([hook.argv, hook.url_env])
            if done[index : index + 1] == [identity]:
                continue
            del done[index:]  # the hooks were edited, and later ones may depend on this one
            call = partial(hooks.call, hook, key, payload, *context)
            self.call(f"hook {place}", call, partial(done.append, identity), hook.label)

    def call(
        self,
        name: str,
        action: Callable[[], None],
        note_success: Callable[[], None] = lambda: None,
        label: str = "",
    ) -> None:
        """Raises `Paused`, or `CallFailed` once short retries are used up."""
        activity = f"{name} of deploy {self.deploy.id}"
        for attempt in count(1):
            try:
                return self._once(activity, action, note_success)
            except CallFailed as error:
                wait = max(self.delay(attempt), error.retry_after or 0)
                spent = attempt >= self._rules.max_attempts or wait > claims.SHORT_RETRY
                if spent or not error.transient:
                    who = f"{activity} ({label})" if label else activity
                    error.args = (f"{who} failed: {error}",)
                    raise
            self.rest(wait)

    def delay(self, attempt: int) -> float:
        return backoff(attempt, self._rules.backoff.first, self._rules.backoff.max)

    def rest(self, seconds: float) -> None:
        """Wait, unless a pause comes first."""
        until = self.clock.monotonic() + seconds
        while True:
            with self.writer.read() as tx:
                self.writer.require_running(tx, Stage.DEPLOY)
            if (left := until - self.clock.monotonic()) <= 0:
                return
            self.clock.sleep(min(left, 2 * POLL))

    def _once(
        self, activity: str, action: Callable[[], None], note_success: Callable[[], None]
    ) -> None:
        # A pause either commits before this and stops the call, or after it and waits for it.
        with self.writer.write() as tx:
            self.writer.require_running(tx, Stage.DEPLOY)
            leases.describe(tx, self.writer.lease, activity)
        try:
            action()
            note_success()
        finally:
            self.writer.worker.retry_on_outage(self._settle)

    def _settle(self) -> None:
        with self.writer.write() as tx:
            leases.describe(tx, self.writer.lease, None)
            deploys.save(tx, self.deploy)
