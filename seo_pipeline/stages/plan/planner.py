"""Plans one site, for real or as a preview."""

import logging
import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial

from seo_pipeline.config.project import Project, Site, load_site
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.domain.errors import InputError, NeedsDecision, Superseded
from seo_pipeline.domain.events import EventKind
from seo_pipeline.ledger.catalog import downloads, plans
from seo_pipeline.ledger.catalog.plans import Summary
from seo_pipeline.ledger.control.leases import Lease, LeaseLost
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.sources import Downloads
from seo_pipeline.stages.plan import inputs, search_rules, site_identity
from seo_pipeline.stages.plan.adoption import adopter
from seo_pipeline.stages.plan.diff import RULES, Diff, compare
from seo_pipeline.stages.plan.guard import at_stake, reasons_to_hold
from seo_pipeline.stages.plan.incremental import row_index, shortcut
from seo_pipeline.stages.plan.lists.withheld import Withheld
from seo_pipeline.stages.plan.tally import tally
from seo_pipeline.stages.plan.writing.writer import apply
from seo_pipeline.stages.worker import Worker

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Planned:
    summary: Summary
    is_new: bool
    """This is false when the ledger had already seen the same input."""
    confirmed: bool = False

    @property
    def held(self) -> bool:
        return bool(self.summary.held_because)


def plan(
    worker: Worker,
    confirm_as: str | None = None,
    resting: Collection[str] = (),
    shown: str | None = None,
) -> Planned:
    """Bring the ledger up to the site's files, unless the guard holds the change.

    `confirm_as` releases the held plan, if the input still gives the same change. The
    sources of the `resting` page types are read only if something else has changed.
    With `shown`, it raises `Superseded` unless that is still the mark of what is held.
    """
    while True:
        try:
            return worker.retry_on_outage(
                lambda: _plan_under_lease(worker, confirm_as, resting, shown)
            )
        except LeaseLost as error:  # what it read may be old by now
            log.warning("%s; planning afresh", error)


def _plan_under_lease(
    worker: Worker, confirm_as: str | None, resting: Collection[str], shown: str | None
) -> Planned:
    with site_identity.plan_lease(worker) as lease:
        # A write, to wait for the site's lock: a planner that lost its lease may yet commit.
        with worker.write(lease) as tx:
            if shown is not None and not (shown and shown == plans.hold_mark(tx)):
                raise Superseded("the plan that you read is no longer the one that is held")
            remote, had_error = Downloads(downloads.load(tx)), tx.site.plan_error
            # Only reading every source can show that the last attempt's fault has gone.
            assumed = {} if had_error else _last_versions(tx, resting)
        try:
            site = _current_site(worker)
            took_over = _settle_ownership(worker, lease, site, is_confirming=bool(confirm_as))
            planned = _plan_once(
                worker, lease, site, None if took_over else confirm_as, remote, assumed
            )
        except InputError as error:
            with worker.write(lease) as tx:
                plans.set_error(
                    tx, str(error).replace("\x00", "").encode(errors="replace").decode()
                )
            raise
        if had_error or remote.seen:
            with worker.write(lease) as tx:
                plans.set_error(tx, None)
                tx.execute(tx.site.update(stranger=None))
                downloads.save(tx, remote.seen)
        return replace(planned, confirmed=True) if took_over else planned


def _current_site(worker: Worker) -> Site:
    """Call this under the lease, so that the last planner to write was the last to read."""
    site = load_site(worker.site.directory)
    if site.config.name != worker.site_name:
        cause = f"the site's name changed from {worker.site_name} while it was running"
        raise InputError(cause, site.file)
    return site


def _settle_ownership(worker: Worker, lease: Lease, site: Site, *, is_confirming: bool) -> bool:
    """Raise `ForeignDestination`, or return whether a person has just chosen to start afresh."""
    with worker.read() as tx:
        shown, is_restored = tx.site.stranger, tx.site.restored
    if found := site_identity.strangers(worker.ledger, worker.project, site):
        with worker.write(lease) as tx:
            if is_confirming and shown == found[0].mark:
                site_identity.start_afresh(tx, found)
                return True
            tx.execute(tx.site.update(stranger=found[0].mark))
        raise found[0]
    if is_restored:
        adopter.catch_up(worker, lease, site)
    return False


def _plan_once(
    worker: Worker,
    lease: Lease,
    site: Site,
    confirm_as: str | None,
    remote: Downloads,
    assumed: dict[str, str],
) -> Planned:
    ledger, name = worker.ledger, worker.site_name
    snapshot = inputs.take_snapshot(worker.project, site)
    fingerprint = inputs.fingerprint(snapshot, inputs.source_versions(site, remote, assumed))
    with ledger.read(name) as tx:
        held, current = plans.held(tx), plans.by_id(tx, tx.site.plan_id)
        is_behind = tx.site.half_planned or is_outdated(tx)
        read = fingerprint, *search_rules.basis(tx, site.config)
        stamp = plans.stamp(tx)
    if held and _input_of(held) == read and not confirm_as:
        return Planned(held.summary, is_new=False)
    if current and current.fingerprint == fingerprint and not is_behind:
        if held:
            with worker.write(lease) as tx:
                plans.drop_held(tx)
                tx.events.add(EventKind.HOLD_CLEARED, detail={"cause": "the source was restored"})
        return Planned(_still_standing(current.summary), is_new=False)

    index_file = row_index.file_of(worker.project, name)
    index = None if is_behind else row_index.load(index_file, stamp, snapshot)
    diff, next_index = shortcut.compare(ledger, site, snapshot, remote, index)
    tally(ledger, site, diff)
    # An export may differ each time that it is fetched, as by a timestamp, with the same rows.
    read = diff.fingerprint, *diff.verdicts.basis
    if held and _input_of(held) != read and held.summary.held_change != diff.digest():
        held = None
    if held and not confirm_as:
        now = diff.summary
        summary = replace(held.summary, sources=now.sources, problems=now.problems)
        summary.notices, summary.faults = now.notices, now.faults
        summary.figures, summary.judged_on = diff.verdicts.basis
        with worker.write(lease) as tx:
            plans.restate_held(tx, held.id, diff.fingerprint, summary)
        return Planned(summary, is_new=False)
    confirmed_by = confirm_as if held else None
    # The rest of a half-written plan has passed the guard once.
    resuming = current is not None and _input_of(current)[:2] == read[:2]  # on any day
    resuming &= diff.known.half_planned or not diff.verdicts.fired
    if current is None:
        confirmed_by = _guard_first_plan(worker, lease, diff, confirm_as)
    elif not (confirmed_by or resuming):
        with worker.write(lease) as tx:
            diff.summary.held_because = reasons_to_hold(tx, diff)
            if diff.summary.held_because:
                diff.summary.held_change = diff.digest()
                diff.summary.at_stake = at_stake(tx, diff)
                plans.hold(tx, diff.fingerprint, snapshot, diff.summary)
                return Planned(diff.summary, is_new=True)
    if resuming:
        diff.summary.at_risk = dict.fromkeys(diff.summary.at_risk, 0)
    stamp = apply(partial(worker.write, lease), diff, confirmed_by)
    if next_index:
        row_index.save(index_file, stamp, snapshot, next_index())
    ledger.refresh_statistics()
    return Planned(diff.summary, is_new=True, confirmed=confirmed_by is not None)


def _still_standing(last: Summary) -> Summary:
    """Return what a plan that does nothing repeats of the last one: its problems, and no counts."""
    standing = Summary(last.sources, problems=last.problems, warnings=last.warnings)
    standing.notices, standing.faults = last.notices, last.faults
    standing.locales = {code: {**own, "fates": {}} for code, own in last.locales.items()}
    return standing


def _input_of(plan: plans.PlanRecord) -> tuple[str, int, int]:
    return plan.fingerprint, plan.summary.figures, plan.summary.judged_on


def _guard_first_plan(
    worker: Worker, lease: Lease, diff: Diff, confirm_as: str | None
) -> str | None:
    """Return who confirmed it. With no earlier plan to go on under, a hold must be a stop."""
    if not diff.known.adoptions:
        return None
    with worker.write(lease) as tx:
        if not (reasons := reasons_to_hold(tx, diff)):
            return None
        error = NeedsDecision(f"{'; '.join(reasons)}. `seo-pipeline confirm` goes on all the same")
        error.mark = f"plan:{diff.digest()}"
        if confirm_as and tx.site.stranger == error.mark:
            return confirm_as
        tx.execute(tx.site.update(stranger=error.mark))
    raise error


def _last_versions(tx: Transaction, names: Collection[str]) -> dict[str, str]:
    """Return the versions that these sources had, or an empty text for one never read."""
    last = plans.latest(tx)
    return {name: last.summary.sources.get(name, "") if last else "" for name in names}


def is_outdated(tx: Transaction) -> bool:
    """Tell whether the same input would now be planned otherwise.

    A release may have corrected something, lists follow dates and people's decisions, and rules
    follow search figures and the calendar.
    """
    if not (current := plans.by_id(tx, tx.site.plan_id)):
        return False
    if current.summary.rules < RULES or tx.site.restored or not current.fingerprint:
        return True
    if search_rules.are_due(tx, current.summary):
        return True
    if not tx.site.config.listed_types:
        return False
    has_come = (current.summary.next_listed or math.inf) <= tx.now
    return has_come or current.summary.kept_back != Withheld.load(tx).stamp


def calls_for_a_plan(tx: Transaction, config: SiteConfig) -> bool:
    """Tell whether to plan the same files again. Only new figures, or days, can lift a hold."""
    if held := plans.held(tx):
        return _input_of(held)[1:] != search_rules.basis(tx, config)
    return is_outdated(tx)


def preview(ledger: Ledger, project: Project, site: Site) -> Diff:
    """Return what `plan` would do, and write nothing."""
    site = site_identity.as_the_ledger_names_it(ledger, project, site)
    for stranger in site_identity.strangers(ledger, project, site):
        raise stranger
    diff = compare(ledger, site, inputs.take_snapshot(project, site), Downloads())
    tally(ledger, site, diff)
    if site.config.name in ledger.site_names(planned=False):
        with ledger.read(site.config.name) as tx:
            diff.summary.held_because = reasons_to_hold(tx, diff)
    return diff


def is_planned(ledger: Ledger, project: Project, site: Site) -> bool:
    """Return whether the ledger has seen the site's files as they are. No other source is read."""
    sources = site.config.sources
    if site.config.name not in ledger.site_names():
        return False
    with ledger.read(site.config.name) as tx:
        last = plans.held(tx) if tx.site.half_planned else plans.latest(tx)
        elsewhere = _last_versions(tx, [name for name in sources if not sources[name].path])
        if last is None or tx.site.plan_error or calls_for_a_plan(tx, site.config):
            return False
    versions = inputs.source_versions(site, assumed=elsewhere)
    return last.fingerprint == inputs.fingerprint(inputs.take_snapshot(project, site), versions)
