"""The `queue` block of `site.yaml`: leases, retries, lanes and retention."""

from pydantic import ConfigDict, Field

from seo_pipeline.config.values import Count, Duration, Settings
from seo_pipeline.domain.failures import backoff


class Backoff(Settings):
    first: Duration = Field(2, gt=0)
    """The first wait."""
    max: Duration = Field(600, gt=0)
    """The longest wait."""

    def after(self, attempt: int) -> float:
        """Return the seconds to wait after this many attempts."""
        return backoff(attempt, self.first, self.max)


class Lanes(Settings):
    new: Count = Field(6, ge=1)
    """Unpublished pages."""
    refresh: Count = Field(2, ge=1)
    """Changes and removals."""
    correction: Count = Field(2, ge=1)
    """Work that a person asked for."""


class BacklogTargets(Settings):
    validate_: int = Field(5000, ge=1, alias="validate")
    """Runnable jobs to validate."""
    publish: int = Field(5000, ge=1)
    """Runnable jobs to publish."""
    review: Count | None = Field(None, ge=1)
    """Pages in review.

    Over it, sensors start no draft run, corrections included. `run` and backfills still draft.
    """

    model_config = ConfigDict(serialize_by_alias=True)


class Queue(Settings):
    lease: Duration = Field(60, gt=0)
    """How long a silent worker keeps its jobs.

    A worker renews it four times a term. One that is seen to be dead on the same machine loses its
    jobs at once.
    """
    max_attempts: Count = Field(5, ge=1)
    """Attempts before a job is dead-lettered.

    They are counted afresh at each stage. Throttling, a pause and a failed ledger cost none. A hook
    is tried this many times too.
    """
    backoff: Backoff = Backoff()
    """The wait before a retry, which doubles each time.

    Each delay is drawn from between half of that value and all of it.
    """
    lanes: Lanes = Lanes()
    """Each lane's share of a batch.

    A lane with too few jobs lends its places to the others.
    """
    backlog_targets: BacklogTargets = BacklogTargets()
    """Backlogs over which the stage before slows.

    Sensors then start no run of that stage, and its running steps work at half speed while the
    backlog is being worked on.
    """
    retention: Duration = 90 * 86400
    """How long history and Dagster's runs are kept.

    Publications, deploys, review decisions, each page's latest job, and every revision that was
    live within this time stay. A rollback reaches no further back. Pruning runs at most once a day.
    Only `up` and `serve daemon` delete Dagster's runs.
    """
