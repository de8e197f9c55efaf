"""One `site.yaml`, read as production and as each of its environments."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from seo_pipeline.config.destinations import CustomSettings
from seo_pipeline.config.document import Lines, line_of, parse_yaml
from seo_pipeline.config.environments import Environment, Environments
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.config.text import read_text
from seo_pipeline.config.validation_errors import explain
from seo_pipeline.domain.errors import InputError

SITE_FILE = "site.yaml"
STATE_FOLDER = ".seo-pipeline"


@dataclass
class Site:
    config: SiteConfig
    directory: Path
    file: Path
    lines: Lines = field(default_factory=dict, repr=False, compare=False)
    environment: str | None = None
    """`config` is this environment's. None stands for production."""
    has_environments: bool = False
    production_url: str | None = None

    @property
    def base_urls(self) -> list[str]:
        """Its files may spell out its URLs under any of these."""
        return [self.config.base_url, *filter(None, [self.production_url])]

    @property
    def destination_directory(self) -> Path | None:
        settings = self.config.destination
        folder = None if isinstance(settings, CustomSettings) else settings.folder(self.directory)
        return absolute(folder) if folder else None

    def line_of(self, *keys: str | int) -> int | None:
        """The line of a setting, or of the nearest one above it that the file has."""
        return line_of(self.lines, keys)

    def error(self, cause: str, *keys: str | int) -> InputError:
        return InputError(cause, self.file, self.line_of(*keys))


Variants = dict[str | None, Site]
"""A site in each of its environments. Production comes first, under None."""


def absolute(path: Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def read_variants(directory: Path) -> Variants:
    directory = absolute(directory)
    file = directory / SITE_FILE
    settings, lines = parse_yaml(read_text(file), file)
    if not isinstance(settings, dict):
        raise InputError("the file must set name, base_url and page_types", file, 1)
    if settings.get("home") is None:
        settings.pop("home", None)  # only `home: false` turns it off
    # Kept out of `SiteConfig`, so that a new environment changes no snapshot of production's.
    declared = {"environments": settings.pop("environments", None)}
    try:
        config = SiteConfig.model_validate(settings)
        environments = Environments.model_validate(declared).environments
    except ValidationError as failure:
        raise explain(failure, file, lines) from None
    production = Site(config, directory, file, lines, None, bool(environments))
    others = [_variant(production, settings, name, own) for name, own in environments.items()]
    return {site.environment: site for site in (production, *others)}


def _variant(production: Site, settings: dict[str, Any], name: str, own: Environment) -> Site:
    block = ("environments", name)
    own_lines = {keys[2:]: line for keys, line in production.lines.items() if keys[:2] == block}
    try:
        config = SiteConfig.model_validate(own.over(settings))
    except ValidationError as failure:
        # Production's own settings are sound, so the fault is in this block.
        error = explain(failure, production.file, own_lines)
        raise InputError(f"environments.{name}.{error.cause}", error.file, error.line) from None
    own_lines.pop(())
    lines = {**production.lines, **own_lines}
    # Whatever is wrong with where it goes is mended here, even if the key was inherited.
    lines = {keys: n for keys, n in lines.items() if keys[0] != "destination" or keys in own_lines}
    site = Site(config, production.directory, production.file, lines, name, True)
    site.production_url = production.config.base_url
    if config.noindex and config.deploy.indexnow:
        cause = "would announce pages that are noindex; remove it, or set noindex: false"
        raise site.error(f"environments.{name}.deploy.indexnow: {cause}", "deploy", "indexnow")
    return site
