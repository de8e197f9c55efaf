"""The `publishing` block of `site.yaml`: the daily limit and the change guard."""

from pydantic import Field

from seo_pipeline.config.values import Count, Settings, Share, added_later


class ChangeGuard(Settings):
    removed: Share | None = 0.1
    """For pages removed."""
    moved: Share | None = 0.1
    """For pages whose URL changes.

    A new `base_url` moves them all.
    """
    changed: Share | None = None
    """For changed pages."""
    noindex: Share | None = added_later(0.1)
    """For pages that leave search.

    They leave by `noindex`, a `canonical` or `redirect_to`. A `noindex` that depends on a model's
    text is not counted, since the plan comes before that text.
    """


class Publishing(Settings):
    max_new_pages_per_day: Count | None = Field(None, ge=0)
    """The most pages first published in a day.

    The day is the site's, and hubs count. Places go to the best pages of the whole site, each
    together with its unpublished prerequisites and its `publish_with` mates. A group with more new
    pages than the limit never goes out. Adopted pages do not count.
    """
    change_guard: ChangeGuard = ChangeGuard()
    """Holds a plan for `confirm` if it affects over this share of the published pages, and over 10.
    `null` turns one off.

    The last 24 hours count too, until a `confirm`. A new destination is always held, and so is a
    CSV file that has lost both rows and its final line end, as one that was cut off has.
    """
