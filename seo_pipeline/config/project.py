"""Finding and loading a project and its sites."""

import os
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import permutations
from pathlib import Path

from seo_pipeline.config import separation
from seo_pipeline.config.bundled import example_directory
from seo_pipeline.config.destinations import CustomSettings
from seo_pipeline.config.environments import chosen_environment, describe_known
from seo_pipeline.config.extensions import allow_imports_from
from seo_pipeline.config.site_file import SITE_FILE as SITE_FILE
from seo_pipeline.config.site_file import STATE_FOLDER as STATE_FOLDER
from seo_pipeline.config.site_file import Site as Site
from seo_pipeline.config.site_file import Variants, absolute, read_variants
from seo_pipeline.config.variables import PROJECT_VARIABLE
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.wording import suggest


@dataclass
class Project:
    directory: Path
    sites: dict[str, Site]
    broken: dict[Path, InputError] = field(default_factory=dict)
    """Why each site folder that is not in `sites` failed to load."""
    environments: dict[str, list[str]] = field(default_factory=dict)
    """What each site that loaded declares, also one that lacks the chosen environment."""

    @property
    def state_directory(self) -> Path:
        """What every environment shares is kept here, the ledger above all."""
        return self.directory / STATE_FOLDER

    @property
    def environment_directory(self) -> Path:
        """The chosen environment's own state is kept here: its Dagster instance and its `up`."""
        name = chosen_environment()
        return self.state_directory / "environments" / name if name else self.state_directory

    def select(self, name: str | None) -> list[Site]:
        """The site of that name, or every site that loaded."""
        if name is None:
            return list(self.sites.values())
        if name in self.sites:
            return [self.sites[name]]
        if name in self.environments:
            cause = f"the site {name!r} has no environment {chosen_environment()!r}"
            raise InputError(f"{cause}; {describe_known(self.environments[name])}", self.directory)
        if error := self.broken.get(self.directory / name):
            raise error
        if not self.sites:
            raise next(iter(self.broken.values()))
        cause = f"there is no site {name!r}; {suggest(name, self.sites)}"
        raise self._error(cause)

    def unknown_environment(self) -> InputError:
        if not self.environments:
            return next(iter(self.broken.values()))
        known = describe_known(name for names in self.environments.values() for name in names)
        return self._error(f"there is no environment {chosen_environment()!r}; {known}")

    def _error(self, cause: str) -> InputError:
        unloaded = "".join(f". This site did not load: {error}" for error in self.broken.values())
        return InputError(cause + unloaded, self.directory)


def load_site(directory: Path) -> Site:
    """Load a site as it is in the chosen environment. Every other one is checked too."""
    variants = _checked_variants(directory)
    if site := variants.get(name := chosen_environment()):
        return site
    cause = f"this site has no environment {name!r}; {describe_known(filter(None, variants))}"
    raise variants[None].error(cause, "environments")


def load_project(directory: Path | None = None) -> Project:
    """Load the sites that have the chosen environment."""
    directory = _project_directory(directory)
    sites, broken = _load_sites(directory)
    if not sites:
        raise next(iter(broken.values()))
    for other, site in permutations(sites, 2):
        separation.check_sites(site, other)
    project = _project_of(directory, sites, broken)
    if not project.sites:
        raise project.unknown_environment()
    return project


def current_project(directory: Path) -> Project:
    """Load a project for a caller that asks every few seconds, anew only if its settings differ."""
    try:
        settings = tuple((f, (f / SITE_FILE).read_bytes()) for f in _site_folders(directory))
    except OSError:
        return load_project(directory)
    return _loaded(directory, (settings, chosen_environment()))


@lru_cache(maxsize=1)
def _loaded(directory: Path, _settings: object) -> Project:
    return load_project(directory)


def has_project(directory: Path | None) -> bool:
    """Tell whether this process can see any site's folder."""
    try:
        return bool(_site_folders(_project_directory(directory)))
    except InputError:
        return False


def load_what_loads(directory: Path | None = None) -> Project:
    """A project that may have no site. Sites that clash, and a file that has gone, are `broken`."""
    directory = _project_directory(directory)
    try:
        sites, broken = _load_sites(directory)
    except InputError as error:
        if not os.path.isdir(directory / STATE_FOLDER):
            raise
        return Project(directory, {}, {directory: error})
    for other, site in permutations(sites, 2):
        try:
            separation.check_sites(site, other)
        except InputError as error:
            broken[site[None].directory] = error
    sound = [site for site in sites if site[None].directory not in broken]
    project = _project_of(directory, sound, broken)
    if not (project.sites or broken):
        raise project.unknown_environment()
    return project


def _project_of(directory: Path, sites: list[Variants], broken: dict[Path, InputError]) -> Project:
    name = chosen_environment()
    chosen = {site[None].config.name: site[name] for site in sites if name in site}
    declared = {site[None].config.name: list(filter(None, site)) for site in sites}
    return Project(directory, chosen, broken, declared)


def _project_directory(given: Path | None) -> Path:
    directory = absolute(given or Path(os.environ.get(PROJECT_VARIABLE) or "."))
    if directory == absolute(example_directory().parent):
        return absolute(example_directory())  # else the example would get a second ledger
    return directory


def _checked_variants(directory: Path) -> Variants:
    variants = read_variants(directory)
    separation.check_private(variants, variants[None].directory)
    separation.check_environments(variants)
    return variants


def _load_sites(directory: Path) -> tuple[list[Variants], dict[Path, InputError]]:
    sites, broken = [], {}
    for folder in _site_folders(directory):
        try:
            variants = _checked_variants(folder)
            separation.check_private(variants, directory)
            site = variants.get(chosen_environment())
            if site and isinstance(site.config.destination, CustomSettings):
                allow_imports_from(folder, directory)
            sites.append(variants)
        except InputError as error:
            broken[folder] = error
    return sites, broken


def _site_folders(directory: Path) -> list[Path]:
    try:
        if (directory / SITE_FILE).exists():
            return [directory]
        children = sorted(directory.iterdir())
    except FileNotFoundError:
        raise InputError("the project folder does not exist", directory) from None
    except NotADirectoryError:
        raise InputError(f"a project is the folder that holds {SITE_FILE}", directory) from None
    except OSError as error:
        raise InputError(f"the folder cannot be read: {error.strerror}", directory) from None
    visible = (child for child in children if not child.name.startswith("."))
    folders = [child for child in visible if os.path.lexists(child / SITE_FILE)]
    if not folders:
        remedy = "name a project with --project, or make one with `seo-pipeline init DIR`"
        if (directory / "site.yml").exists():
            remedy = f"rename site.yml to {SITE_FILE}"
        raise InputError(f"no {SITE_FILE} in this folder or its subfolders; {remedy}", directory)
    return folders
