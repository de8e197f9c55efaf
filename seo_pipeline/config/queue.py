"""How a site is queued, published and deployed."""

from pydantic import ConfigDict, Field

from seo_pipeline.config.values import Count, Duration, Settings, Share, added_later


class ChangeGuard(Settings):
    removed: Share | None = 0.1
    moved: Share | None = 0.1
    changed: Share | None = None
    noindex: Share | None = added_later(0.1)
    """This also counts pages that are given a canonical or become redirects."""


class Publishing(Settings):
    max_new_pages_per_day: Count | None = Field(None, ge=0)
    change_guard: ChangeGuard = ChangeGuard()


class Backoff(Settings):
    first: Duration = Field(2, gt=0)
    max: Duration = Field(600, gt=0)


class Lanes(Settings):
    new: Count = Field(6, ge=1)
    refresh: Count = Field(2, ge=1)
    correction: Count = Field(2, ge=1)


class BacklogTargets(Settings):
    validate_: int = Field(5000, ge=1, alias="validate")
    publish: int = Field(5000, ge=1)
    review: Count | None = Field(None, ge=1)

    model_config = ConfigDict(serialize_by_alias=True)


class Queue(Settings):
    lease: Duration = Field(60, gt=0)
    max_attempts: Count = Field(5, ge=1)
    backoff: Backoff = Backoff()
    lanes: Lanes = Lanes()
    backlog_targets: BacklogTargets = BacklogTargets()
    retention: Duration = 90 * 86400
