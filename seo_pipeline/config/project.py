"""Finding and loading a project: its sites, and the settings it takes from the environment."""

import os
import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import permutations
from pathlib import Path

from pydantic import ValidationError

from seo_pipeline.config.bundled import example_directory
from seo_pipeline.config.destinations import CustomSettings
from seo_pipeline.config.document import Lines, line_of, parse_yaml
from seo_pipeline.config.environments import chosen_environment
from seo_pipeline.config.extensions import allow_imports_from
from seo_pipeline.config.messages import explain
from seo_pipeline.config.site import SiteConfig
from seo_pipeline.config.text import read_text
from seo_pipeline.domain.errors import InputError, suggest

SITE_FILE = "site.yaml"
STATE_FOLDER = ".seo-pipeline"
PROJECT_VARIABLE = "SEO_PIPELINE_PROJECT"
DATABASE_VARIABLE = "SEO_PIPELINE_DATABASE_URL"


@dataclass
class Site:
    config: SiteConfig
    directory: Path
    file: Path
    lines: Lines = field(default_factory=dict, repr=False, compare=False)

    @property
    def destination_directory(self) -> Path | None:
        settings = self.config.destination
        folder = None if isinstance(settings, CustomSettings) else settings.folder(self.directory)
        return _absolute(folder) if folder else None

    def line_of(self, *keys: str | int) -> int | None:
        """The line of a setting, or of the nearest one above it that the file has."""
        return line_of(self.lines, keys)

    def error(self, cause: str, *keys: str | int) -> InputError:
        return InputError(cause, self.file, self.line_of(*keys))


@dataclass
class Project:
    directory: Path
    sites: dict[str, Site]
    broken: dict[Path, InputError] = field(default_factory=dict)
    """Why each site folder that is not in `sites` failed to load."""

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
        if error := self.broken.get(self.directory / name):
            raise error
        if not self.sites:
            raise next(iter(self.broken.values()))
        cause = f"there is no site {name!r}; {suggest(name, self.sites)}"
        unloaded = "".join(f"\nThis site did not load: {error}" for error in self.broken.values())
        raise InputError(cause + unloaded, self.directory)


def load_site(directory: Path) -> Site:
    directory = _absolute(directory)
    file = directory / SITE_FILE
    settings, lines = parse_yaml(read_text(file), file)
    if not isinstance(settings, dict):
        raise InputError("the file must set name, base_url and page_types", file, 1)
    if settings.get("home") is None:
        settings.pop("home", None)  # only `home: false` turns it off
    try:
        site = Site(SiteConfig.model_validate(settings), directory, file, lines)
    except ValidationError as failure:
        raise explain(failure, file, lines) from None
    _check_destination(site, directory)
    return site


def load_project(directory: Path | None = None) -> Project:
    directory = _project_directory(directory)
    sites, broken = _load_sites(directory)
    if not sites:
        raise next(iter(broken.values()))
    for other, site in permutations(sites, 2):
        _check_apart(site, other)
    return Project(directory, {site.config.name: site for site in sites}, broken)


def current_project(directory: Path) -> Project:
    """Load a project for a caller that asks every few seconds, anew only if its settings differ."""
    try:
        settings = tuple((f, (f / SITE_FILE).read_bytes()) for f in _site_folders(directory))
    except OSError:
        return load_project(directory)
    return _loaded(directory, settings)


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
            _check_apart(site, other)
        except InputError as error:
            broken[site.directory] = error
    sound = {site.config.name: site for site in sites if site.directory not in broken}
    return Project(directory, sound, broken)


def _project_directory(given: Path | None) -> Path:
    directory = _absolute(given or Path(os.environ.get(PROJECT_VARIABLE) or "."))
    if directory == _absolute(example_directory().parent):
        return _absolute(example_directory())  # else the example would get a second ledger
    return directory


def _load_sites(directory: Path) -> tuple[list[Site], dict[Path, InputError]]:
    sites, broken = [], {}
    for folder in _site_folders(directory):
        try:
            site = load_site(folder)
            _check_destination(site, directory)
            if isinstance(site.config.destination, CustomSettings):
                allow_imports_from(folder, directory)
            sites.append(site)
        except InputError as error:
            broken[folder] = error
    return sites, broken


def database_url() -> str | None:
    """The PostgreSQL URL from the environment. It holds a password, so errors never show it."""
    given = os.environ.get(DATABASE_VARIABLE, "").strip()
    if not given:
        return None
    match = re.fullmatch(r"postgres(?:ql)?(?:\+\w+)?://(.*)", given, re.IGNORECASE)
    if not match:
        raise InputError(f"{DATABASE_VARIABLE} must start with postgresql://; unset it for SQLite")
    url = f"postgresql+psycopg2://{match[1]}"
    if not _is_well_formed(url):
        form = "postgresql://USER:PASSWORD@HOST:PORT/DATABASE; percent-encode any @ in the password"
        raise InputError(f"{DATABASE_VARIABLE} is not like {form}")
    return url


def _is_well_formed(url: str) -> bool:
    # Imported here because a project on SQLite should not wait for it to load its settings.
    from sqlalchemy import exc, make_url

    try:
        # A bare @ puts the rest of the password in the host name, which drivers print.
        return "@" not in (make_url(url).host or "")
    except (exc.ArgumentError, ValueError):
        return False


def _absolute(path: Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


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


def _check_destination(site: Site, project_directory: Path) -> None:
    """Everything in the destination goes public, so it must not take in what is private."""
    destination = site.destination_directory
    if destination is None:
        return
    state = _absolute(project_directory / STATE_FOLDER)
    if site.directory.is_relative_to(destination):
        fault = "is or contains the site's own folder"
    elif _overlap(destination, state):
        fault = f"overlaps the project's state in {state}"
    elif os.path.isfile(destination):
        fault = "is a file"
    else:
        return
    cause = f"the destination {destination} {fault}; give it a folder of its own, such as public"
    raise site.error(cause, "destination", "path")


def _check_apart(site: Site, other: Site) -> None:
    name, other_name = site.config.name, other.config.name
    if name == other_name:
        raise site.error(f"the name {name!r} is also used by {other.file}", "name")
    # Dagster's names spell - as _, and some file systems ignore case.
    if name.lower().replace("-", "_") == other_name.lower().replace("-", "_"):
        cause = f"the name {name!r} differs only by case, - or _ from {other_name!r}"
        raise site.error(f"{cause} in {other.file}", "name")
    destination = site.destination_directory
    if destination is None:
        return
    if other.destination_directory and _overlap(destination, other.destination_directory):
        cause = f"the destination {destination} overlaps that of the site {other_name!r}"
        raise site.error(f"{cause}, {other.destination_directory}", "destination", "path")
    if other.directory.is_relative_to(destination):
        cause = f"the destination {destination} is or contains the folder of the site"
        raise site.error(f"{cause} {other_name!r}", "destination", "path")


def _overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)
