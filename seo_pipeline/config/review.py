"""Which of a page type's revisions wait for a person."""

from typing import Literal

from seo_pipeline.config.values import Settings, Share


class Sample(Settings):
    sample: Share


ReviewPolicy = Literal["flagged", "all", "none"] | Sample
