"""The top level of `site.yaml`."""

from typing import Any

from seo_pipeline.config.operating import DirectorySettings, Publishing, Queue
from seo_pipeline.config.pages import PageType
from seo_pipeline.config.values import Settings


class Home(Settings):
    template: str | None = None


class SiteConfig(Settings):
    name: str
    base_url: str
    """Never ends in a slash."""
    title: str = ""
    """The name, unless given."""
    language: str = "en"
    timezone: str = "UTC"
    layout: str | None = None
    vars: dict[str, Any] = {}
    home: Home | None = Home()
    """None when `home: false`."""
    robots: bool = True
    sitemap: bool = True
    page_types: dict[str, PageType]
    destination: DirectorySettings = DirectorySettings()
    publishing: Publishing = Publishing()
    queue: Queue = Queue()
