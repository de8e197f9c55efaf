"""The places that hold a site, behind one protocol, and the choice of one from `site.yaml`.

A new built-in kind is a `Destination`, and a subclass of `DestinationSettings` (or `FileSettings`)
that `KINDS` in `config/destinations.py` names; `s3/` is a model. The settings' `identity()` is
stored, so it must never change for the same place. The kind joins `test_conformance.py`, which is
the contract, with one fixture that returns a `Harness`.
"""

from dataclasses import replace
from pathlib import Path
from typing import cast

from seo_pipeline.config.destinations import (
    FILE_STORE,
    POST_STORE,
    Capabilities,
    CustomSettings,
    export_format,
)
from seo_pipeline.config.extensions import import_named
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.destinations.protocol import Destination
from seo_pipeline.domain.clock import SYSTEM_CLOCK, Clock
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.domain.errors import InputError


def open_destination(config: SiteConfig, folder: Path, clock: Clock = SYSTEM_CLOCK) -> Destination:
    """Return the destination of the site in `folder`, without touching it."""
    settings = config.destination
    if isinstance(settings, CustomSettings):
        return _custom_class(settings)(config, folder)  # type: ignore[call-arg]
    return cast(Destination, settings.open(folder, clock))


def capabilities_of(config: SiteConfig) -> Capabilities:
    """Raises `InputError` if the destination names a class that cannot be imported."""
    if isinstance(config.destination, CustomSettings):
        return FILE_STORE if _custom_class(config.destination).holds_files else POST_STORE
    capabilities, exported = config.destination.capabilities, export_format(config.destination)
    return (
        replace(capabilities, formats=(exported,), site_files=False) if exported else capabilities
    )


def destination_identity(config: SiteConfig) -> str:
    """Name where the site goes, in text that stays the same when the project is moved."""
    settings = config.destination
    if isinstance(settings, CustomSettings):
        return f"{settings.kind}:{digest_of(settings.model_dump(mode='json'))[:12]}"
    exported = export_format(settings)
    return f"{settings.identity()} ({exported})" if exported else settings.identity()


def _custom_class(settings: CustomSettings) -> type[Destination]:
    found = import_named(settings.kind)
    if isinstance(found, type) and issubclass(found, Destination):
        return found
    raise InputError(f"destination: {settings.kind} is not a subclass of seo_pipeline.Destination")
