"""The places that hold a site, behind one protocol, and the choice of one from `site.yaml`."""

import os
from pathlib import Path

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.destinations.directory import DirectoryDestination
from seo_pipeline.destinations.protocol import Destination


def open_destination(config: SiteConfig, site_directory: Path) -> Destination:
    """Opening touches nothing."""
    return DirectoryDestination(site_directory / os.path.expanduser(_folder(config)))


def destination_identity(config: SiteConfig) -> str:
    """Text that names where the site goes, and stays the same when the project is moved."""
    return f"{config.destination.kind}:{_folder(config)}"


def _folder(config: SiteConfig) -> str:
    return os.path.normpath(config.destination.path)
