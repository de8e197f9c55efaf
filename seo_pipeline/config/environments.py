"""Environments: other places, such as staging, to which a project's sites are published."""

import os
from collections.abc import Iterable
from typing import Any

from pydantic import field_validator

from seo_pipeline.config.destinations import KINDS
from seo_pipeline.config.values import Name, SettingError, Settings, merged

ENVIRONMENT_VARIABLE = "SEO_PIPELINE_ENV"
PRODUCTION = "production"
"""People's name for what the top level of `site.yaml` describes."""

# These reach outside the destination: they would push staging to production, or announce it.
_NOT_INHERITED = ("hooks", "indexnow", "confirm_live")


def chosen_environment() -> str | None:
    """Return the name of the environment that this process works on, or None for production."""
    name = os.environ.get(ENVIRONMENT_VARIABLE, "").strip()
    return None if name in ("", PRODUCTION) else name


def describe_known(names: Iterable[str]) -> str:
    if others := sorted(set(names)):
        return f"the known ones are {', '.join([PRODUCTION, *others])}"
    return f"the only one is {PRODUCTION}, as no other is declared under `environments`"


class Environment(Settings):
    """What differs from production. The values are checked once they are laid over it."""

    base_url: Any
    destination: dict[str, Any]
    noindex: Any = True
    title: Any = None
    automation: Any = None
    vars: dict[str, Any] = {}
    deploy: dict[str, Any] = {}
    publishing: dict[str, Any] = {}
    schedules: dict[str, Any] = {}
    queue: dict[str, Any] = {}

    def over(self, production: dict[str, Any]) -> dict[str, Any]:
        """Return the whole of the site's settings in this environment."""
        # Search figures are of production's address, whose sitemap a sync also submits.
        inherited = {key: value for key, value in production.items() if key != "search"}
        deploy = production.get("deploy") or {}
        inherited["deploy"] = {key: deploy[key] for key in deploy if key not in _NOT_INHERITED}
        own = self.model_dump(exclude={"destination"}, exclude_unset=True)
        # A locale's own analytics id, say, must not reach staging either.
        if self.vars and isinstance(locales := production.get("locales"), dict):
            own["locales"] = {code: {"vars": self.vars} for code in locales}
        destination = self._destination_over(production.get("destination") or {})
        return merged(inherited, own) | {"noindex": self.noindex, "destination": destination}

    def _destination_over(self, production: dict[str, Any]) -> dict[str, Any]:
        kind = production.get("kind") or "directory"
        # Of the built-in kinds, only a directory has a path.
        implied = "directory" if "path" in self.destination and kind in KINDS else kind
        own_kind = self.destination.get("kind") or implied
        return (production if own_kind == kind else {}) | self.destination | {"kind": own_kind}


class Environments(Settings):
    environments: dict[Name, Environment] = {}

    @field_validator("environments", mode="before")
    @classmethod
    def _distinct_names(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        seen: dict[str, str] = {}
        for name in given:
            if name.lower() == PRODUCTION:
                raise SettingError("is the top level of this file; choose another name", name)
            # Each has a folder of state, and some file systems ignore case.
            if (first := seen.setdefault(name.lower(), name)) != name:
                raise SettingError(f"differs only by case from {first!r}", name)
        return {name: {} if block is None else block for name, block in given.items()}
