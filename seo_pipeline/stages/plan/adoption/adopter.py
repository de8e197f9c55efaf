"""Adopts a destination for a person, or for a ledger that was restored. It writes nothing there."""

import logging
from contextlib import closing
from functools import partial

from seo_pipeline.config.project import Project, Site
from seo_pipeline.destinations import capabilities_of, open_destination
from seo_pipeline.destinations.owner import Owner
from seo_pipeline.destinations.protocol import Destination
from seo_pipeline.domain.wording import listed
from seo_pipeline.ledger.control.leases import Lease
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.outputs import owner_marks
from seo_pipeline.stages.plan import inputs, site_identity
from seo_pipeline.stages.plan.adoption import takeover
from seo_pipeline.stages.plan.adoption.survey import Survey
from seo_pipeline.stages.plan.adoption.takeover import Takeover
from seo_pipeline.stages.worker import Worker

log = logging.getLogger(__name__)


def preview(ledger: Ledger, project: Project, site: Site) -> Takeover:
    site = site_identity.as_the_ledger_names_it(ledger, project, site)
    snapshot = inputs.take_snapshot(project, site)
    with closing(open_destination(site.config, site.directory, ledger.clock)) as destination:
        survey = Survey(snapshot, destination)
        return takeover.examine(ledger, site, snapshot, survey, only_ours=False)


def adopt(worker: Worker) -> Takeover:
    with site_identity.plan_lease(worker) as lease:
        return _adopt(worker, lease, worker.site, only_ours=False)


def catch_up(worker: Worker, lease: Lease, site: Site) -> None:
    """Learn what was published after the backup that the ledger was restored from."""
    found = _adopt(worker, lease, site, only_ours=True)
    if found.vanished:
        cause = (
            "are no longer there, and will be published again; `unpublish` any that was taken down"
        )
        log.warning("these pages of the backup's %s: %s", cause, listed(found.vanished))
    if found.unmatched:
        log.warning("these pages match no row, and were left alone: %s", listed(found.unmatched))


def _adopt(worker: Worker, lease: Lease, site: Site, *, only_ours: bool) -> Takeover:
    ledger, snapshot = worker.ledger, inputs.take_snapshot(worker.project, site)
    with closing(open_destination(site.config, site.directory, worker.clock)) as destination:
        # Before the survey: if another writes meanwhile, its mark is not the one accepted.
        owner = Owner.parse(destination.read_owner(site.config.name))
        strangers = site_identity.strangers(ledger, worker.project, site)
        if only_ours and _cannot_be_surveyed(site, destination):
            found = Takeover()
        else:
            survey = Survey(snapshot, destination)
            found = takeover.examine(ledger, site, snapshot, survey, only_ours=only_ours)
            takeover.keep_originals(partial(worker.write, lease), site, survey, found)
    with worker.write(lease) as tx:
        site_identity.accept(tx, strangers)
        if owner:
            owner_marks.accept(tx, owner.mark)
        takeover.record(tx, site, found, only_ours=only_ours)
    return found


def _cannot_be_surveyed(site: Site, destination: Destination) -> bool:
    """A team's own CMS class need not have `survey`, and a restore must go on without it."""
    is_cms = capabilities_of(site.config).by_identity
    return is_cms and type(destination).survey is Destination.survey
