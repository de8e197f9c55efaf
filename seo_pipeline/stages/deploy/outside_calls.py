"""Makes a deploy's outside calls. Each is noted in the ledger, stopped by a pause, and retried."""

from collections.abc import Callable
from functools import partial
from itertools import count

from seo_pipeline.config.deploy import DeploySettings
from seo_pipeline.content.urls import Address
from seo_pipeline.destinations import capabilities_of, hooks
from seo_pipeline.domain.calls import CallFailed
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.outputs import deploys
from seo_pipeline.ledger.outputs.deploys import Deploy
from seo_pipeline.ledger.queue import claims
from seo_pipeline.stages.publish.site_writer import SiteWriter
from seo_pipeline.stages.worker import POLL

Action = Callable[[], None]


def settings_of(writer: SiteWriter) -> DeploySettings:
    """Prefer site.yaml's settings, so a fixed hook needs no plan, unless the site has moved."""
    planned, on_disk = writer.config, writer.worker.site.config
    same = (planned.destination, planned.base_url) == (on_disk.destination, on_disk.base_url)
    needs_files = on_disk.deploy.confirm_live or on_disk.deploy.indexnow
    fits = capabilities_of(planned).site_files or not needs_files  # else no plan would accept it
    return (on_disk if same and fits else planned).deploy


class Caller:
    def __init__(self, writer: SiteWriter, deploy: Deploy) -> None:
        self.writer = writer
        self.deploy = deploy
        self.clock = writer.worker.clock
        self.settings = settings_of(writer)
        self.address = Address(deploy.progress.base_url)
        self._rules = writer.config.queue

    def run_hooks(self, event: str) -> None:
        """Call an event's hooks in order, from the first that has not accepted it yet."""
        subscribers = self.settings.hooks_for(event)
        if not subscribers:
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
        for index, (number, hook) in enumerate(subscribers):
            identity = digest_of([hook.argv, hook.url_env])
            if done[index : index + 1] == [identity]:
                continue
            del done[index:]  # the hooks were edited, and later ones may depend on this one
            call = partial(hooks.call, hook, key, payload, *context)
            self.call(f"hook {number}", call, partial(done.append, identity), hook.label)

    def call(
        self, name: str, action: Action, on_success: Action = lambda: None, label: str = ""
    ) -> None:
        """Make one call. Raises `Paused`, or `CallFailed` once short retries are used up."""
        activity = f"{name} of deploy {self.deploy.id}"
        for attempt in count(1):
            try:
                return self._attempt(activity, action, on_success)
            except CallFailed as error:
                wait = max(self._rules.backoff.after(attempt), error.retry_after or 0)
                exhausted = attempt >= self._rules.max_attempts or wait > claims.SHORT_RETRY
                if exhausted or not error.transient:
                    who = f"{activity} ({label})" if label else activity
                    error.args = (f"{who} failed: {error}",)
                    raise
            self.sleep(wait)

    def sleep(self, seconds: float) -> None:
        """Wait, unless a pause comes first."""
        until = self.clock.monotonic() + seconds
        while True:
            with self.writer.read() as tx:
                self.writer.require_running(tx, Stage.DEPLOY)
            if (left := until - self.clock.monotonic()) <= 0:
                return
            self.clock.sleep(min(left, 2 * POLL))

    def _attempt(self, activity: str, action: Action, on_success: Action) -> None:
        # A pause either commits before this and stops the call, or after it and waits for it.
        with self.writer.write() as tx:
            self.writer.require_running(tx, Stage.DEPLOY)
            leases.describe(tx, self.writer.lease, activity)
        try:
            action()
            on_success()
        finally:
            self.writer.worker.retry_on_outage(self._save_progress)

    def _save_progress(self) -> None:
        with self.writer.write() as tx:
            leases.describe(tx, self.writer.lease, None)
            deploys.save(tx, self.deploy)
