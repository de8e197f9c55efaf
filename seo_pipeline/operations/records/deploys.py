"""What a deploy made live: its pages, and the runs that published them."""

from dataclasses import dataclass

from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import page_changes
from seo_pipeline.ledger.outputs import deploys
from seo_pipeline.operations.records import page_lines
from seo_pipeline.operations.records.page_lines import PageLine

_MOST_LINES = 100


@dataclass
class DeployRecord:
    lines: list[PageLine]
    runs: dict[str | None, int]
    """This counts its pages by the run that published them. None stands for commands."""


def describe(tx: Transaction, deploy_id: str) -> DeployRecord:
    page_ids = deploys.first_pages(tx, deploy_id, _MOST_LINES)
    events = page_changes.in_deploy(tx, deploy_id, page_ids)
    return DeployRecord(page_lines.of_events(tx, events), deploys.runs_of(tx, deploy_id))
