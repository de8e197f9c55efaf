"""`dagster.yaml`, and the stage caps in it, read without importing Dagster."""

from collections.abc import Iterator
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from seo_pipeline.config.bundled import default_dagster_yaml
from seo_pipeline.config.document import Document, line_of, parse_yaml
from seo_pipeline.config.text import read_text
from seo_pipeline.config.values import Key
from seo_pipeline.domain.errors import InputError

CAPPED_STAGES = ("draft", "validate", "publish", "sitemap", "deploy")
_LIMIT_SECTIONS = (("concurrency", "runs"), ("run_coordinator", "config"), ("run_queue",))
_DAGSTER_RUN_LIMIT = 10


def dagster_settings(project_directory: Path) -> dict[str, Any]:
    """The project's own `dagster.yaml`, else the product's."""
    settings: dict[str, Any] = deepcopy(_read(_settings_file(project_directory)).value)
    return settings


def stage_caps(project_directory: Path) -> dict[str, int]:
    """How many steps of each stage may work at once."""
    return _caps_in(default_dagster_yaml()) | _caps_in(_settings_file(project_directory))


def run_limit(project_directory: Path) -> int | None:
    """How many runs Dagster's queue lets go at once. None if it has no limit."""
    file = _settings_file(project_directory)
    document = _read(file)
    for keys, limit in _limit_settings(document, "max_concurrent_runs"):
        if type(limit) is not int or limit < -1:
            cause = f"max_concurrent_runs must be a whole number, or -1 for no limit, not {limit!r}"
            raise InputError(cause, file, line_of(document.lines, keys))
        return None if limit == -1 else limit
    return _DAGSTER_RUN_LIMIT


def _limit_settings(document: Document, name: str) -> Iterator[tuple[tuple[Key, ...], Any]]:
    """Yield the keys and the value of a setting, from each section where Dagster takes it."""
    for section in _LIMIT_SECTIONS:
        keys, value = (*section, name), document.value
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        if value is not None:
            yield keys, value


def _settings_file(project_directory: Path) -> Path:
    own = project_directory / "dagster.yaml"
    return own if own.exists() else default_dagster_yaml()


def _read(file: Path) -> Document:
    return _parse(read_text(file), file)


@lru_cache(maxsize=8)  # every step asks for the caps
def _parse(text: str, file: Path) -> Document:
    lines = parse_yaml(text, file).lines
    try:
        # The values are Dagster's, so they are read by its rules: `enabled: no` is false.
        settings = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"not valid YAML: {error}", file) from None
    if not isinstance(settings, dict | None):
        raise InputError("the file must be a mapping of Dagster's settings", file, 1)
    return Document(settings or {}, lines)


def _caps_in(file: Path) -> dict[str, int]:
    document = _read(file)
    caps: dict[str, int] = {}
    for keys, entry in _tag_limits(document, file):
        value, limit = entry.get("value"), entry.get("limit")
        # No value, or applyLimitPerUniqueValue, limits every stage.
        stages = [s for s in CAPPED_STAGES if value == s or isinstance(value, dict | None)]
        if entry.get("key") != "stage" or not stages:
            continue
        if type(limit) is not int or limit < 1:
            cause = f"a stage's limit must be a whole number of at least 1, not {limit!r}"
            raise InputError(cause, file, line_of(document.lines, (*keys, "limit")))
        # Dagster applies every limit that matches, so the lowest is the one that holds.
        caps |= {stage: min(limit, caps.get(stage, limit)) for stage in stages}
    return caps


def _tag_limits(document: Document, file: Path) -> Iterator[tuple[tuple[Key, ...], dict[str, Any]]]:
    for keys, limits in _limit_settings(document, "tag_concurrency_limits"):
        if not isinstance(limits, list) or not all(isinstance(entry, dict) for entry in limits):
            cause = "tag_concurrency_limits must be a list of {key, value, limit}"
            raise InputError(cause, file, line_of(document.lines, keys))
        for index, entry in enumerate(limits):
            yield (*keys, index), entry
