"""Deploy: complete the site, then release everything that has changed as one batch."""

from dataclasses import dataclass, field

from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger import controls, deploys, eligibility
from seo_pipeline.ledger.deploys import Deploy
from seo_pipeline.ledger.transaction import Transaction
from seo_pipeline.stages.completion import complete, is_incomplete
from seo_pipeline.stages.loop import in_slot
from seo_pipeline.stages.public import PublicSite, public_site
from seo_pipeline.stages.worker import Worker


@dataclass
class Deployed:
    deploys: list[Deploy] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    waits_for: str | None = None


def is_needed(tx: Transaction) -> bool:
    return bool(deploys.waiting(tx).requests or deploys.unfinished(tx) or is_incomplete(tx))


def deploy(worker: Worker) -> Deployed:
    """The stage. It holds the site's lease throughout, so no publish overlaps it."""

    def run(_slot: object) -> Deployed:
        with public_site(worker) as public:
            return release(public)

    return in_slot(worker, Stage.DEPLOY, run)


def release(public: PublicSite) -> Deployed:
    with public.write() as tx:
        controls.require_running(tx, deploying=True)
        if _splits_a_group(tx):
            return Deployed(waits_for="the rest of a `publish_with` group")
    complete(public)
    result = Deployed(problems=public.problems)
    with public.write() as tx:
        if deploys.waiting(tx).requests:
            started = deploys.begin(tx)
            started.status, started.finished_at = deploys.SUCCEEDED, tx.now
            deploys.save(tx, started)
            tx.event("deployed", detail={"deploy": started.id, **started.summary})
            result.deploys.append(started)
    return result


def _splits_a_group(tx: Transaction) -> bool:
    if not eligibility.has_groups(tx):
        return False
    waiting = {page_id for page_id, _, _ in deploys.changes_of(tx, None).pages}
    return eligibility.group_half_published(tx, waiting)
