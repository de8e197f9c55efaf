"""The settings and templates that a plan read, as one immutable value."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from seo_pipeline.config.site import SiteConfig


@dataclass(frozen=True)
class Snapshot:
    """A site's settings and templates as a plan read them. Workers never read the files."""

    digest: str
    config: SiteConfig = field(compare=False)
    files: Mapping[str, str] = field(compare=False)
    static: Mapping[str, str] = field(compare=False)
    """The digest of each static file, by name. Their bytes alone are read from the disk."""
