"""What a maintenance task must provide."""

from abc import ABC, abstractmethod
from typing import ClassVar

from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.policy.gate import Actor


class Task(ABC):
    order: ClassVar[int] = 100
    """Lower goes first."""

    def applies(self, actor: Actor, publishing: bool) -> bool:
        """`publishing` is false between batches, and for a step of an earlier stage."""
        return True

    @abstractmethod
    def is_due(self, tx: Transaction) -> bool:
        """This is asked after every batch, so it must be cheap."""

    @abstractmethod
    def run(self, tx: Transaction) -> bool | None:
        """Do the work, and return True to be called again in a new transaction."""
