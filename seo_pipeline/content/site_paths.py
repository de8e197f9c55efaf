"""The paths at which a site serves something that no row makes."""

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.renderers.html import STYLESHEET_PATH
from seo_pipeline.content.static_files import path_of


def site_paths(snapshot: Snapshot) -> set[str]:
    config = snapshot.config
    switched = {
        **dict.fromkeys(config.home_paths, True),
        **dict.fromkeys(config.not_found_paths, True),
        "/robots.txt": config.robots,
        "/sitemap.xml": config.sitemap,
        STYLESHEET_PATH: True,
    }
    feeds = (feed.url for feed in config.feeds.values())
    return {*filter(switched.get, switched), *feeds, *map(path_of, snapshot.static)}
