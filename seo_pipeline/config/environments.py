"""Environments: other places, such as staging, to which a project's sites are published."""

import os
from collections.abc import Iterable
from typing import Any

from pydantic import field_validator

from seo_pipeline.config.destinations import KINDS
from seo_pipeline.config.values import Name, SettingError, Settings, merged
from seo_pipeline.config.variables import ENVIRONMENT_VARIABLE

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
    """Its own address, unlike any other environment's."""
    destination: dict[str, Any]
    """Merged over production's if the kind is the same. Otherwise replaces it.

    Without `kind` it has production's, except that `path` in place of S3 or WordPress means a
    directory.

    It is refused if it could write to production or to another environment, of any site in the
    project: the same folder, S3 prefix or WordPress `under`, or one inside or around it; or for
    your own class, equal settings. The check cannot tell that two host names lead to one server.
    """
    noindex: Any = True
    """Keeps the environment out of search.

    Every page is `noindex`, and there is no sitemap. HTML files in `static` are covered only with a
    `host`, by a header. WordPress needs its plugin.
    """
    title: Any = None
    """Replaces production's."""
    automation: Any = None
    """Replaces production's."""
    vars: dict[str, Any] = {}
    """Merged over production's, and over each locale's."""
    deploy: dict[str, Any] = {}
    """Merged over production's, whose `hooks`, `indexnow` and `confirm_live` are never inherited.

    `indexnow` needs `noindex: false`.
    """
    publishing: dict[str, Any] = {}
    """Merged over production's."""
    schedules: dict[str, Any] = {}
    """Merged over production's."""
    queue: dict[str, Any] = {}
    """Merged over production's."""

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
    """Other places to publish to, such as staging, by name.

    The top level of the file is production, and `--env NAME` chooses another. Every block is
    checked whichever is chosen. Adding or changing one changes nothing in production. Removing one
    leaves its destination and its rows in the ledger as they are.
    """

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
