"""The base class of maintenance tasks."""

from abc import ABC, abstractmethod
from typing import ClassVar

from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.stages.worker import Worker


class Task(ABC):
    order: ClassVar[int] = 100
    """Tasks with a lower number run first."""

    def applies(self, worker: Worker, publishing: bool) -> bool:
        """Say if this caller runs it. `publishing` is false between batches and in early stages."""
        return True

    @abstractmethod
    def is_due(self, tx: Transaction) -> bool:
        """This is asked after every batch, so it must be cheap."""

    @abstractmethod
    def run(self, tx: Transaction) -> bool | None:
        """Do the work, and return True to be called again in a new transaction."""
