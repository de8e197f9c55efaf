"""The places that hold a site, behind one protocol, and the choice of one from `site.yaml`."""

import os
from pathlib import Path
from typing import Any

from seo_pipeline.config.destinations import CustomSettings, DirectorySettings, S3Settings
from seo_pipeline.config.extensions import import_named
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.destinations.directory import DirectoryDestination
from seo_pipeline.destinations.protocol import FILE_STORE, POST_STORE, Capabilities, Destination
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.domain.errors import InputError

# Imported when used, since each brings a client that is slow to load or may not be installed.
_REMOTE = {
    "s3": "seo_pipeline.destinations.s3:S3Destination",
    "wordpress": "seo_pipeline.destinations.wordpress:WordPressDestination",
}


def open_destination(config: SiteConfig, site_directory: Path) -> Destination:
    """Opening touches nothing."""
    settings = config.destination
    if isinstance(settings, DirectorySettings):
        return DirectoryDestination(site_directory / os.path.expanduser(settings.path))
    opened: Destination = _class_of(config)(config, site_directory)
    return opened


def capabilities_of(config: SiteConfig) -> Capabilities:
    """Raises `InputError` if the destination names a class that cannot be imported."""
    if isinstance(config.destination, DirectorySettings):
        return Capabilities(reads_per_second=2000.0)
    if isinstance(config.destination, CustomSettings):
        return FILE_STORE if _class_of(config).holds_files else POST_STORE
    return POST_STORE if config.destination.kind == "wordpress" else FILE_STORE


def _class_of(config: SiteConfig) -> Any:
    kind = config.destination.kind
    found = import_named(_REMOTE.get(kind, kind))
    if not (isinstance(found, type) and issubclass(found, Destination)):
        raise InputError(f"destination: {kind} is not a subclass of seo_pipeline.Destination")
    return found


def destination_identity(config: SiteConfig) -> str:
    """Text that names where the site goes, and stays the same when the project is moved."""
    settings = config.destination
    if isinstance(settings, DirectorySettings):
        return f"directory:{os.path.normpath(settings.path)}"
    if isinstance(settings, S3Settings):
        endpoint = (settings.endpoint_url or "").rstrip("/")
        return f"s3:{endpoint}/{settings.bucket}/{settings.prefix.strip('/')}"
    if isinstance(settings, CustomSettings):
        return f"{settings.kind}:{digest_of(settings.model_dump(mode='json'))[:12]}"
    under = (settings.under or "").strip("/")
    return f"wordpress:{settings.url.rstrip('/')}/{under} ({settings.post_type})"
