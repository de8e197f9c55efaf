"""Has Dagster load the definitions again when the project would give others."""

from typing import Any

import httpx2

from seo_pipeline.config.project import Project, current_project
from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline.domain.errors import InputError
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.definitions import outline

NAME = "seo_pipeline"

_CHECK_EVERY = 5.0
_ASK_EVERY = 30.0
_STATUS = """{ workspaceOrError { ... on Workspace { locationEntries {
    locationOrLoadError { __typename
        ... on RepositoryLocation { repositories { pipelines { name } } } } } } } }"""
_RELOAD = f"""mutation {{
    reloadRepositoryLocation(repositoryLocationName: "{NAME}") {{ __typename }} }}"""


class CodeLocation:
    def __init__(self, project: Project, webserver_url: str) -> None:
        self._loaded = project
        self._client = httpx2.Client(base_url=webserver_url, trust_env=False, timeout=5)
        self._checked_at = self._asked_at = 0.0

    def _ask(self, query: str) -> Any:
        try:
            return self._client.post("/graphql", json={"query": query}).json()["data"]
        except (httpx2.HTTPError, ValueError, KeyError):
            return None

    def _jobs(self) -> set[str] | None:
        """Name the jobs that Dagster has, or return None while it is loading or does not answer."""
        entries = (self._ask(_STATUS) or {}).get("workspaceOrError", {}).get("locationEntries")
        if not (entries and (location := entries[0]["locationOrLoadError"])):
            return None
        return {
            job["name"] for found in location.get("repositories", ()) for job in found["pipelines"]
        }

    def has_answered(self) -> bool:
        return self._jobs() is not None

    def keep_current(self) -> None:
        if (now := SYSTEM_CLOCK.monotonic()) - self._checked_at < _CHECK_EVERY:
            return
        self._checked_at = now
        try:
            project = current_project(self._loaded.directory)
        except InputError:
            return  # the sensors say why, and the definitions that are loaded stay
        sites = self._loaded.sites.items()
        was = {name: outline(site) for name, site in sites if site.directory not in project.broken}
        changed = was != {name: outline(site) for name, site in project.sites.items()}
        if not changed and now - self._asked_at < _ASK_EVERY:
            return
        self._asked_at, jobs = now, self._jobs()
        # A site is left out if it was broken when something else made Dagster load.
        wanted = {names.identifier(site, "plan") for site in project.sites}
        if jobs is not None and (changed or not wanted <= jobs):
            self._ask(_RELOAD)  # which goes on, even if the answer comes too late
            self._loaded, self._checked_at = project, SYSTEM_CLOCK.monotonic() + 3 * _CHECK_EVERY
